package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// This file keeps a large object's size out of what is stored about each write to it.

const (
	// shortField is larger than any field that WordPress sets by itself, such as a slug or a comment's browser.
	shortField = 2 << 10
	// LongText is the size from which it pays to keep less than a whole text.
	LongText = 64 << 10
)

// Abridged returns a copy that holds only a digest of each long field, but for the named ones.
// It compares as the whole snapshot does. The abridgement of nil is nil.
func (s *Snapshot) Abridged(whole ...string) *Snapshot {
	if s == nil {
		return nil
	}
	short := s.Clone()
	for name, value := range s.Fields {
		isIDs := value.Kind() == '[' && !strings.HasPrefix(name, "meta.") // their order does not count
		if len(value) > shortField && !isIDs && !slices.Contains(whole, name) {
			short.setDigest(name, s.Digest(name))
		}
	}
	return short
}

// Clone returns a copy whose fields can be set. It shares their values.
func (s *Snapshot) Clone() *Snapshot {
	clone := *s
	clone.Fields, clone.Digests = maps.Clone(s.Fields), maps.Clone(s.Digests)
	return &clone
}

// Digest identifies a field's value, or is "" if there is none.
func (s *Snapshot) Digest(name string) string {
	if s.Fields[name] == nil {
		return s.Digests[name]
	}
	sum := sha256.Sum256(s.Fields[name])
	return hex.EncodeToString(sum[:])
}

// Set gives a field a whole value.
func (s *Snapshot) Set(name string, value jsontext.Value) {
	s.Fields[name] = value
	delete(s.Digests, name)
}

// Take gives a field the value that it has in another snapshot.
func (s *Snapshot) Take(from *Snapshot, name string) {
	if value := from.Fields[name]; value != nil {
		s.Set(name, value)
	} else {
		s.setDigest(name, from.Digests[name])
	}
}

func (s *Snapshot) setDigest(name, digest string) {
	if s.Digests == nil {
		s.Digests = map[string]string{}
	}
	s.Digests[name] = digest
	delete(s.Fields, name)
}

// WithoutLongFields returns an object as WordPress shows it, less the fields of more than LongText bytes.
func WithoutLongFields(object jsontext.Value) jsontext.Value {
	if len(object) <= LongText || object.Kind() != '{' {
		return object
	}
	return slices.DeleteFunc(rawjson.Members(object), func(m rawjson.Member) bool { return len(m.Value) > LongText }).Value()
}
