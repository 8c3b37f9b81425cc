package undo

import (
	"cmp"
	"maps"

	"wp-agent-gateway/internal/text/delta"
	"wp-agent-gateway/internal/wp/snapshot"
)

// This file keeps a change as small as what it changed. An undo goes ahead only while the object is
// as the agent left it, so a long field's old value can be stored as its difference from the new one.

// patch gives a field's old value back, from the value with the digest Base.
type patch struct {
	Base  string      `json:"base"`
	Delta delta.Patch `json:"delta"`
}

// compacted returns the snapshots as they are stored.
func (s *Snapshots) compacted() *Snapshots {
	c := *s
	c.Before, c.After, c.Patches = s.Before.Abridged(), s.After.Abridged(), map[string]patch{}
	sent := s.sent().Abridged()
	c.Sent, c.SentDigests = sent.Fields, sent.Digests
	if s.Before == nil {
		return &c
	}
	next := cmp.Or(s.After, s.sent())
	maps.Copy(c.Patches, s.Patches)
	for _, name := range s.Before.Changed(next) {
		switch old, base := s.Before.Fields[name], next.Fields[name]; {
		case old == nil || c.Before.Fields[name] != nil:
		case base != nil:
			c.Patches[name] = patch{Base: next.Digest(name), Delta: delta.Make(base, old)}
		case s.Patches[name].Base != next.Digest(name):
			c.Before.Set(name, old)
		}
	}
	return &c
}

// sent is the write's fields, for as long as After is not known.
func (s *Snapshots) sent() *snapshot.Snapshot {
	return &snapshot.Snapshot{Fields: s.Sent, Digests: s.SentDigests}
}

// expand recovers the old values that the object as it is now still leads back to.
func (s *Snapshots) expand(now *snapshot.Snapshot) {
	if now == nil {
		return
	}
	for name, patch := range s.Patches {
		switch value := now.Fields[name]; {
		case value == nil || s.Before.Fields[name] != nil:
		case now.Digest(name) == patch.Base:
			s.Before.Set(name, patch.Delta.Apply(value))
		case now.Same(s.Before, name):
			s.Before.Set(name, value)
		}
	}
}
