package grant

import (
	"github.com/golang-jwt/jwt/v5"
)

// Kind tells a code from a refresh token. It is the grant_type that each is used with.
type Kind string

// The kinds.
const (
	Code    Kind = "authorization_code"
	Refresh Kind = "refresh_token"
)

// Secret is what a code or a refresh token says. Every replica makes the same text of it, so none is stored.
type Secret struct {
	// Connection is the id of the connection's token.
	Connection string `json:"id"`
	// Nonce is the same in all of a connection's secrets. The store has its digest, so the key alone cannot make one.
	Nonce string `json:"nonce"`
	// Generation is 0 in the code, and counts the refresh tokens from 1.
	Generation int64 `json:"gen"`
	// Redirect is the digest of the address that a code was sent to, and Challenge is PKCE's.
	Redirect  string `json:"uri,omitempty"`
	Challenge string `json:"pkce,omitempty"`
}

// Kind says which kind of secret it is.
func (s *Secret) Kind() Kind {
	if s.Generation == 0 {
		return Code
	}
	return Refresh
}

// Signer writes and reads secrets. They are JWTs of the installation's, so that the audit log
// redacts them and no call may hold one, as with any token. No door takes their algorithm.
type Signer struct {
	Installation string
	Key          []byte
}

type secretClaims struct {
	jwt.RegisteredClaims
	Secret Secret `json:"grant"`
}

// Sign returns the text of a secret.
func (s Signer) Sign(secret Secret) (string, error) {
	claims := secretClaims{jwt.RegisteredClaims{Issuer: s.Installation, Audience: jwt.ClaimStrings{string(secret.Kind())}}, secret}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.Key)
}

// Read returns what Sign was given, or nil for any other text.
func (s Signer) Read(text string) *Secret {
	var claims secretClaims
	_, err := jwt.ParseWithClaims(text, &claims, func(*jwt.Token) (any, error) { return s.Key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithIssuer(s.Installation), jwt.WithStrictDecoding())
	if err != nil {
		return nil
	}
	return &claims.Secret
}
