package secrets

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/tokens"
)

// TokenIn reports whether the text holds a token that is meant for the gateway: one of its own,
// or one of an outside issuer's. It goes by the claims, so a token that has ended counts too.
func TokenIn(text []byte, issuers map[string]*config.Issuer) bool {
	for claims := range encodedObjects(text) {
		audience := rawjson.At(claims, "aud")
		audiences := append(rawjson.Strings(audience), rawjson.String(audience))
		if slices.Contains(audiences, tokens.Audience) {
			return true
		}
		for _, issuer := range issuers {
			forGateway := slices.ContainsFunc(issuer.Audience, func(own string) bool { return slices.Contains(audiences, own) })
			if forGateway && issuer.Issuer == rawjson.String(rawjson.At(claims, "iss")) {
				return true
			}
		}
	}
	return false
}

// encodedObjects yields each JSON object that the text holds in base64url, as a JWT holds its claims.
func encodedObjects(text []byte) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		var object jsontext.Value
		for {
			start := bytes.Index(text, []byte("eyJ")) // `{"` and a letter
			if start < 0 {
				return
			}
			end := start
			for end < len(text) && (isLetter(text[end]) || text[end] == '-' || text[end] == '_') {
				end++
			}
			var err error
			object, err = base64.RawURLEncoding.AppendDecode(object[:0], text[start:end])
			if err == nil && bytes.Contains(object, []byte(`"aud"`)) && object.IsValid() && !yield(object) {
				return
			}
			text = text[end:]
		}
	}
}
