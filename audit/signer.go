package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// signer vouches for what is kept outside a chain: a head, or how far retention has come.
type signer struct{ key []byte }

func (s signer) sign(statement string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(statement))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s signer) signed(statement, signature string) bool {
	return hmac.Equal([]byte(s.sign(statement)), []byte(signature))
}
