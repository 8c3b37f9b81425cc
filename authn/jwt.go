package authn

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	audience      = "wp-agent-gateway"
	maxTokenBytes = 4096
)

type claims struct {
	jwt.RegisteredClaims

	Only []string `json:"only,omitzero"`
}

// Validate requires the claims for which golang-jwt has no option. The parser calls it.
func (c *claims) Validate() error {
	if c.ID == "" || c.Subject == "" || c.IssuedAt == nil {
		return jwt.ErrTokenRequiredClaimMissing
	}
	return nil
}

// agreeWith keeps an edited record from giving a token more than was signed.
func (c *claims) agreeWith(record Token) bool {
	return c.Subject == record.Agent &&
		(c.Only == nil) == (record.Only == nil) && slices.Equal(c.Only, record.Only) &&
		!record.ExpiresAt.After(c.ExpiresAt.Time)
}

func newParser(issuer string, now func() time.Time) *jwt.Parser {
	return jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodEdDSA.Alg()}),
		jwt.WithIssuer(issuer),
		jwt.WithAudience(audience),
		jwt.WithExpirationRequired(),
		jwt.WithStrictDecoding(),
		jwt.WithTimeFunc(now),
	)
}

func (a *Authority) sign(token Token) (string, error) {
	key := a.keys[len(a.keys)-1]
	unsigned := jwt.NewWithClaims(jwt.SigningMethodEdDSA, &claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer:   a.issuer,
			Audience: jwt.ClaimStrings{audience},
			Subject:  token.Agent,
			ID:       token.ID,
			IssuedAt: jwt.NewNumericDate(token.IssuedAt),
			// The claim has whole seconds, so it is rounded up. The record has the exact time.
			ExpiresAt: jwt.NewNumericDate(token.ExpiresAt.Add(time.Second - 1)),
		},
		Only: token.Only,
	})
	unsigned.Header["kid"] = key.ID
	return unsigned.SignedString(key.Private)
}

// parse drops the library's errors, which can quote parts of the token.
func (a *Authority) parse(signed string) (*claims, error) {
	// Even strict base64 skips line breaks, which would give one token many spellings.
	if strings.ContainsAny(signed, "\r\n") {
		return nil, ErrInvalid
	}
	var parsed claims
	_, err := a.parser.ParseWithClaims(signed, &parsed, a.publicKey)
	switch {
	case err == nil:
		return &parsed, nil
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, ErrExpired
	default:
		return nil, ErrInvalid
	}
}

func (a *Authority) publicKey(token *jwt.Token) (any, error) {
	id, _ := token.Header["kid"].(string)
	for _, key := range a.keys {
		if key.ID == id {
			return key.Private.Public(), nil
		}
	}
	return nil, ErrInvalid
}
