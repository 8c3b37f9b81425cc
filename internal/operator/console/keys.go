package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"wp-agent-gateway/internal/state/store"
)

// The kinds of key, and how long each lasts.
const (
	linkKey    = "link"
	sessionKey = "session"

	LinkLife    = 10 * time.Minute
	sessionLife = 12 * time.Hour
)

// NewLink returns an address that signs the operator in, once, at the console under base.
func NewLink(ctx context.Context, s *store.Store, base, operator string, now time.Time) (string, error) {
	code, err := newKey(ctx, s, linkKey, operator, now, LinkLife)
	if err != nil {
		return "", err
	}
	return base + "/signin?code=" + code, nil
}

func newKey(ctx context.Context, s *store.Store, kind, operator string, now time.Time, life time.Duration) (secret string, err error) {
	secret = rand.Text()
	return secret, s.AddConsoleKey(ctx, store.ConsoleKey{Hash: hash(secret), Kind: kind, Operator: operator, ExpiresAt: now.Add(life)}, now)
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
