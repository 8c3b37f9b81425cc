package issuer

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

const (
	// IDPrefix starts the id of every outside token.
	IDPrefix    = "ext_"
	idLength    = len(IDPrefix) + 20
	checkLength = 4
)

// idOf names a token alike in every process, with no record of it. The signature is
// left out, because anyone can turn an ECDSA signature into another that holds too.
func idOf(content string) string { return withCheck(IDPrefix + digest(content)) }

// IsID reports whether the text is an outside token's id. Its last characters catch a slip in copying.
func IsID(text string) bool {
	return strings.HasPrefix(text, IDPrefix) && len(text) > idLength && text == withCheck(text)
}

func withCheck(id string) string { return id[:idLength] + digest(id[:idLength])[:checkLength] }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))
}
