package secrets

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
)

// maxForgeries bounds the signatures that one search checks. It is more than a comment has room for.
const maxForgeries = 1000

// TokenSearch looks through the texts of one call for tokens that were issued for the gateway, even ones that have ended.
// What anyone could make up does not count, or a commenter could keep a text from being saved.
// Nor does an OAuth client's secret, which anyone can have by registering.
type TokenSearch struct {
	// Installation is the iss of the gateway's own tokens, which is random.
	Installation string
	Issuers      map[string]*config.Issuer
	// Forged reports whether an outside issuer has surely not signed a token that names it.
	Forged func(token string) bool

	forgeries int
}

// In reports whether the text holds such a token.
func (s *TokenSearch) In(text []byte) bool {
	for token, claims := range encodedObjects(text) {
		iss := rawjson.String(rawjson.At(claims, "iss"))
		if iss != "" && iss == s.Installation {
			return true
		}
		if !s.isForGateway(iss, rawjson.At(claims, "aud")) {
			continue
		}
		s.forgeries++
		if s.forgeries > maxForgeries || !s.Forged(string(token)) {
			return true
		}
	}
	return false
}

func (s *TokenSearch) isForGateway(iss string, aud jsontext.Value) bool {
	audiences := append(rawjson.Strings(aud), rawjson.String(aud))
	for _, issuer := range s.Issuers {
		if issuer.Issuer == iss && slices.ContainsFunc(issuer.Audience, func(own string) bool { return slices.Contains(audiences, own) }) {
			return true
		}
	}
	return false
}

// encodedObjects yields each JSON object that the text holds in base64url, as a JWT holds
// its claims, together with the header before it and the signature after it, if it has them.
func encodedObjects(text []byte) iter.Seq2[[]byte, jsontext.Value] {
	return func(yield func([]byte, jsontext.Value) bool) {
		var object jsontext.Value
		for last, end := 0, 0; ; {
			gap := bytes.Index(text[end:], []byte("eyJ")) // `{"` and a letter
			if gap < 0 {
				return
			}
			start := end + gap
			header := start
			if gap == 1 && text[end] == '.' {
				header = last
			}
			last, end = start, segmentEnd(text, start)
			var err error
			object, err = base64.RawURLEncoding.AppendDecode(object[:0], text[start:end])
			if err != nil || !bytes.Contains(object, []byte(`"aud"`)) || !object.IsValid() {
				continue
			}
			signatureEnd := segmentEnd(text, min(end+1, len(text)))
			if !yield(text[header:signatureEnd], object) {
				return
			}
		}
	}
}

func segmentEnd(text []byte, at int) int {
	for at < len(text) && (isLetter(text[at]) || text[at] == '-' || text[at] == '_') {
		at++
	}
	return at
}
