package issuer

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Keys are public keys that can verify a signature.
type Keys []key

// ReadKeys takes the entries of a JSON Web Key Set, and leaves out those that cannot verify a signature.
func ReadKeys(entries []jsontext.Value) (Keys, error) { return signingKeys(entries) }

// Assertion is the JWT with which an OAuth client proves who it is. Its fields are only claims until SignedBy holds.
type Assertion struct {
	Issuer, Subject, ID string
	Audience            []string
	From, Expires       time.Time
	token               *unverified
}

// ReadAssertion reads a JWT as strictly as an outside issuer's token. Its error is a Refusal.
func ReadAssertion(signed string) (*Assertion, error) {
	t, err := parse(signed)
	if err != nil {
		return nil, Refusal("it is not a JWT of at most 16 KiB")
	}
	if t.checkHeader("client-authentication+jwt") != nil {
		return nil, Refusal(`it must be signed with RSA, ECDSA or Ed25519, and have neither "crit" nor the "typ" of another kind of token`)
	}
	expires, _ := t.claims.GetExpirationTime()
	if expires == nil || !t.claims.timesAreSound() {
		return nil, errTimes
	}
	a := &Assertion{Issuer: t.claims.issuer(), From: t.claims.validFrom(), Expires: expires.Time, token: t}
	a.Subject, _ = t.claims.GetSubject()
	a.Audience, _ = t.claims.GetAudience()
	a.ID, _ = t.claims.MapClaims["jti"].(string)
	return a, nil
}

// SignedBy reports whether one of the keys has signed the assertion.
func (a *Assertion) SignedBy(keys Keys) bool { return slices.ContainsFunc(keys, a.token.signedBy) }
