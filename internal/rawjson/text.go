package rawjson

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Quote returns text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote(text string) jsontext.Value { return AppendQuote(make([]byte, 0, len(text)+2), text) }

// AppendQuote appends what Quote returns.
func AppendQuote(out []byte, text string) []byte {
	for i := range len(text) {
		if !standsForItself[text[i]] {
			out, _ = jsontext.AppendQuote(out, text)
			return out
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

var standsForItself = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// String returns the text of a string, and "" for anything else.
func String(v jsontext.Value) string {
	if len(v) < 2 || v[0] != '"' {
		return ""
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	return string(appendText(make([]byte, 0, 128), v))
}

// textOf returns the text of a string, in the string's own memory unless it has escapes.
func textOf(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return appendText(nil, quoted)
}

// appendText appends the text of a string. It knows the escape that fills PHP's
// links, \/, and leaves a string with any other to the library.
func appendText(out, quoted []byte) []byte {
	start := len(out)
	out = append(out, quoted[1:len(quoted)-1]...)
	text, escaped := out[start:], false
	kept := bytes.IndexByte(text, '\\')
	if kept < 0 {
		return out
	}
	for _, c := range text[kept:] {
		if escaped && c != '/' {
			unquoted, _ := jsontext.AppendUnquote(nil, quoted)
			return append(out[:start], unquoted...)
		}
		escaped = c == '\\'
		if !escaped {
			text[kept] = c
			kept++
		}
	}
	return out[:start+kept]
}

// Encode is for the gateway's own types, all of which have a JSON form. The same value gives the same bytes.
func Encode(value any) jsontext.Value {
	body, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return body
}
