package authn

import (
	"time"

	"wp-agent-gateway/internal/state/store"
)

// Token is the record of an issued token. It does not hold the signed token, which is never kept.
type Token struct {
	ID    string
	Agent string
	Label string
	// KeyID names the key that signed it. No other key's signature is accepted for it.
	KeyID string
	// Only narrows the agent's ceiling. Nil does not narrow it; any other value does, even an empty one.
	Only      []string
	IssuedAt  time.Time
	ExpiresAt time.Time
	// RevokedAt is zero until the token is revoked.
	RevokedAt time.Time
	// Claims is the JSON payload of a token that an outside issuer made, and "" for this installation's own.
	Claims string
}

// Request describes a token to issue.
type Request struct {
	Agent string
	// TTL is at least a second: every token expires.
	TTL time.Duration
	// Only is as in Token.
	Only []string
	// Label is a one-line note for the operator. It is not part of the signed token.
	Label string
}

// FromRow returns the token that a row of the store describes.
func FromRow(row store.Token) Token {
	return Token{
		ID: row.ID, Agent: row.Agent, Label: row.Label, KeyID: row.KeyID, Only: row.Only,
		IssuedAt: row.IssuedAt, ExpiresAt: row.ExpiresAt, RevokedAt: row.RevokedAt,
	}
}
