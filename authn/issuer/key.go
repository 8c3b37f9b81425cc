package issuer

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/MicahParks/jwkset"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The upper bounds limit what one token can cost to check.
const (
	maxKeys    = 100
	minRSABits = 2048
	maxRSABits = 8192
)

// key is a public key that an issuer signs with.
type key struct {
	id string
	// algorithm is "" if the issuer names none for the key.
	algorithm string
	public    crypto.PublicKey
	// fingerprint tells keys apart, even those with one id.
	fingerprint [sha256.Size]byte
}

// signingKeys skips the keys that are for other uses or of unknown kinds, as RFC 7517, section 5, asks.
func signingKeys(published []jsontext.Value) ([]key, error) {
	if len(published) > maxKeys {
		return nil, fmt.Errorf("the key set has %d keys, over the limit of %d", len(published), maxKeys)
	}
	var keys []key
	for _, raw := range published {
		var m jwkset.JWKMarshal
		if json.Unmarshal(raw, &m) != nil || !verifies(m) {
			continue
		}
		// Certificates add nothing: the key is trusted for where it came from.
		m.X5C, m.X5U, m.X5T, m.X5TS256 = nil, "", "", ""
		jwk, err := jwkset.NewJWKFromMarshal(m, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		if err == nil && isSound(jwk.Key()) {
			keys = append(keys, key{id: m.KID, algorithm: string(m.ALG), public: jwk.Key(), fingerprint: sha256.Sum256(raw)})
		}
	}
	return keys, nil
}

// verifies is false too for a key whose private part has been published, since anyone can sign with that.
func verifies(m jwkset.JWKMarshal) bool {
	return m.D == "" && (m.USE == "" || m.USE == jwkset.UseSig) && (m.KEYOPS == nil || slices.Contains(m.KEYOPS, jwkset.KeyOpsVerify))
}

func isSound(public crypto.PublicKey) bool {
	switch public := public.(type) {
	case *rsa.PublicKey:
		return public.N.BitLen() >= minRSABits && public.N.BitLen() <= maxRSABits
	case *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}
