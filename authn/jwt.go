package authn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/internal/state/store"
)

const (
	audience      = "wp-agent-gateway"
	maxTokenBytes = 4096
	// formatVersion must rise with any new claim that narrows a token, which an older release would ignore.
	formatVersion = accessVersion
	// issuedVersion is the format of a token that an operator issues, and accessVersion that of a connection's access token.
	issuedVersion = 1
	accessVersion = 2
)

type claims struct {
	jwt.RegisteredClaims

	Version int      `json:"ver"`
	Only    []string `json:"only,omitzero"`
	// Resource and Nonce are an access token's.
	Resource string `json:"res,omitzero"`
	Nonce    string `json:"nonce,omitzero"`

	keyID string // from the header
}

// Validate requires the claims for which golang-jwt has no option. The parser calls it.
func (c *claims) Validate() error {
	if c.ID == "" || c.Subject == "" || c.IssuedAt == nil {
		return jwt.ErrTokenRequiredClaimMissing
	}
	if c.Version > formatVersion {
		return jwt.ErrTokenInvalidClaims
	}
	return nil
}

// tokenFrom keeps an edited record from giving a token more than was signed.
func (c *claims) tokenFrom(row store.Token) (token Token, ok bool) {
	if row.Connection != nil {
		return c.asAccessToken(row)
	}
	return FromRow(row), c.Version < accessVersion && c.Subject == row.Agent && c.keyID == row.KeyID &&
		(c.Only == nil) == (row.Only == nil) && slices.Equal(c.Only, row.Only) &&
		!row.ExpiresAt.After(c.ExpiresAt.Time)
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

func (a *Authority) claimsOf(token Token) *claims {
	return &claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer:   a.issuer,
			Audience: jwt.ClaimStrings{audience},
			Subject:  token.Agent,
			ID:       token.ID,
			IssuedAt: jwt.NewNumericDate(token.IssuedAt),
			// The claim has whole seconds, so it is rounded up. The record has the exact time.
			ExpiresAt: jwt.NewNumericDate(token.ExpiresAt.Add(time.Second - 1)),
		},
		Version: issuedVersion,
		Only:    token.Only,
	}
}

func (c *claims) sign(key Key) (string, error) {
	unsigned := jwt.NewWithClaims(jwt.SigningMethodEdDSA, c)
	unsigned.Header["kid"] = key.ID
	return unsigned.SignedString(key.Private)
}

// parse drops the library's errors, which can quote parts of the token.
func (a *Authority) parse(ctx context.Context, signed string) (*claims, error) {
	// Even strict base64 skips line breaks, which would give one token many spellings.
	if strings.ContainsAny(signed, "\r\n") {
		return nil, ErrInvalid
	}
	var parsed claims
	_, err := a.parser.ParseWithClaims(signed, &parsed, func(token *jwt.Token) (any, error) {
		parsed.keyID, _ = token.Header["kid"].(string)
		return a.publicKey(ctx, &parsed)
	})
	switch {
	case err == nil:
		return &parsed, nil
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, ErrExpired
	case errors.Is(err, ErrUnavailable):
		return nil, ErrUnavailable
	default:
		return nil, ErrInvalid
	}
}

func (a *Authority) publicKey(ctx context.Context, unverified *claims) (any, error) {
	// Another installation's token is not worth a look for new keys.
	if unverified.Issuer != a.issuer {
		return nil, ErrInvalid
	}
	key, err := a.findKey(ctx, unverified.keyID)
	if err != nil {
		return nil, err
	}
	return key.Private.Public(), nil
}
