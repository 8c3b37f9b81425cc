package state

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/store"
)

const keyIDLength = 10

// install gives a new store its identity and first signing key, and returns the identity in force.
func (s *State) install(ctx context.Context) (string, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", fmt.Errorf("make a signing key: %w", err)
	}
	keyID := rand.Text()[:keyIDLength]
	return s.Store.Install(ctx, rand.Text(), store.SigningKey{
		ID:        keyID,
		Sealed:    s.Seal(signingKeyPurpose(keyID), private),
		CreatedAt: time.Now(),
	})
}

func (s *State) signingKeys(ctx context.Context) ([]authn.Key, error) {
	stored, err := s.Store.SigningKeys(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]authn.Key, len(stored))
	for i, key := range stored {
		private, err := s.Unseal(signingKeyPurpose(key.ID), key.Sealed)
		if err != nil {
			return nil, err
		}
		keys[i] = authn.Key{ID: key.ID, Private: private}
	}
	return keys, nil
}

func signingKeyPurpose(id string) string { return "signing key " + id }
