package audit

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	redactedText  = "[redacted]"
	redactedJSON  = `"` + redactedText + `"`
	truncatedJSON = `"[truncated]"`
	noParameters  = "{}"
	invalidJSON   = `"[invalid]"`

	maxDepth       = 64
	maxPooledBytes = 64 << 10
)

var redactors = sync.Pool{New: func() any { return new(redactor) }}

// Redact returns params as a valid JSON object of at most limit bytes (a limit under 64
// counts as 64). It replaces the values of keys that look like secrets, the values at the
// sensitive paths, every JWT and the credentials in URLs with "[redacted]", and only then shortens
// the longest values. changed reports whether anything was redacted; shortening alone does not set it.
func Redact(params map[string]jsontext.Value, sensitive []Path, limit int) (redacted jsontext.Value, changed bool) {
	return redact(params, sensitive, limit, keysAndText)
}

// RedactProtected is Redact for a write to a password-protected post, whose body it replaces too.
func RedactProtected(params map[string]jsontext.Value, sensitive []Path, limit int) (redacted jsontext.Value, changed bool) {
	return redact(params, sensitive, limit, keysTextAndBody)
}

// RedactKeys replaces only the values of keys that look like secrets, and shortens nothing.
func RedactKeys(params map[string]jsontext.Value) jsontext.Value {
	redacted, _ := redact(params, nil, math.MaxInt32, keys)
	return redacted
}

// reach is what a redactor looks at.
type reach int

const (
	keys reach = iota
	keysAndText
	keysTextAndBody
)

func redact(params map[string]jsontext.Value, sensitive []Path, limit int, reach reach) (redacted jsontext.Value, changed bool) {
	if len(params) == 0 {
		return jsontext.Value(noParameters), false
	}
	r, _ := redactors.Get().(*redactor)
	defer r.release()
	r.limit, r.reach, r.changed = max(limit, minShare), reach, false
	if slices.ContainsFunc(sensitive, func(p Path) bool { return len(p) == 0 }) {
		sensitive = []Path{{anyMember}}
	}
	if err := r.params(params, sensitive); err != nil {
		return jsontext.Value(`{` + invalidJSON + `:true}`), true
	}
	whole := appendPrintable(nil, bytes.TrimSpace(r.out.Bytes()))
	return appendShortened(nil, whole, r.limit, 0), r.changed
}

// redactor copies JSON from dec to enc, leaving out the secrets.
type redactor struct {
	in, out bytes.Buffer
	dec     jsontext.Decoder
	enc     jsontext.Encoder
	limit   int
	reach   reach
	changed bool

	names        []string
	text, quoted []byte
}

func (r *redactor) release() {
	r.read(nil) // The pool must not keep a request alive.
	clear(r.names)
	if r.out.Cap()+cap(r.text)+cap(r.quoted)+cap(r.names) <= maxPooledBytes {
		redactors.Put(r)
	}
}

func (r *redactor) read(v jsontext.Value) {
	r.in = *bytes.NewBuffer(v)
	r.dec.Reset(&r.in, lenient)
}

func (r *redactor) params(params map[string]jsontext.Value, paths []Path) error {
	r.out.Reset()
	r.enc.Reset(&r.out)
	r.names = r.names[:0]
	for name := range params {
		r.names = append(r.names, name)
	}
	slices.Sort(r.names)

	if err := r.enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, name := range r.names {
		v := params[name]
		if !v.IsValid(lenient) {
			v = jsontext.Value(invalidJSON)
		}
		r.read(v)
		r.text = append(r.text[:0], name...)
		if err := r.member(r.text, paths); err != nil {
			return err
		}
	}
	return r.enc.WriteToken(jsontext.EndObject)
}

// member copies an object's member, whose name has been read.
func (r *redactor) member(name []byte, paths []Path) error {
	below, sensitive := descend(paths, name, false)
	sensitive = sensitive || looksSecret(name) || r.reach == keysTextAndBody && isBodyKey(name)
	switch err := r.writeText(name); {
	case errors.Is(err, jsontext.ErrDuplicateName): // Cleaning can make two names one.
		return r.dec.SkipValue()
	case err != nil:
		return err
	}
	return r.value(below, sensitive)
}

func (r *redactor) value(paths []Path, sensitive bool) error {
	switch kind := r.dec.PeekKind(); {
	case sensitive:
		r.changed = true
		return r.replace(redactedJSON)
	case (kind == '{' || kind == '[') && r.dec.StackDepth() >= maxDepth:
		return r.replace(truncatedJSON)
	case kind == '{':
		return r.object(paths)
	case kind == '[':
		return r.array(paths)
	case kind == '"':
		text, err := r.readText()
		if err != nil {
			return err
		}
		return r.writeText(text)
	}
	return r.copyToken()
}

func (r *redactor) object(paths []Path) error {
	err := r.copyToken()
	for err == nil && r.dec.PeekKind() != '}' {
		var name []byte
		if name, err = r.readText(); err == nil {
			err = r.member(name, paths)
		}
	}
	if err != nil {
		return err
	}
	return r.copyToken()
}

func (r *redactor) array(paths []Path) error {
	err := r.copyToken()
	for i := int64(0); err == nil && r.dec.PeekKind() != ']'; i++ {
		r.text = strconv.AppendInt(r.text[:0], i, 10)
		err = r.value(descend(paths, r.text, true))
	}
	if err != nil {
		return err
	}
	return r.copyToken()
}

func (r *redactor) copyToken() error {
	token, err := r.dec.ReadToken()
	if err != nil {
		return err
	}
	return r.enc.WriteToken(token)
}

func (r *redactor) replace(with string) error {
	if err := r.dec.SkipValue(); err != nil {
		return err
	}
	r.quoted = append(r.quoted[:0], with...)
	return r.enc.WriteValue(r.quoted)
}

// readText reads a string. The result is valid until the next read.
func (r *redactor) readText() ([]byte, error) {
	raw, err := r.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1], nil
	}
	r.text, _ = jsontext.AppendUnquote(r.text[:0], raw) // It reports only invalid UTF-8, which it replaces.
	return r.text, nil
}

func (r *redactor) writeText(text []byte) error {
	if r.reach != keys {
		var found bool
		text, found = withoutCredentials(text, r.limit)
		r.changed = r.changed || found
	}
	if len(text) > r.limit {
		// Still too long for the limit, so appendShortened cuts it again and marks the cut.
		text = text[:cutPoint(text, r.limit)]
	}
	r.quoted, _ = jsontext.AppendQuote(r.quoted[:0], text) // As in readText.
	return r.enc.WriteValue(r.quoted)
}
