package state

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/internal/state/store"
)

const keyIDLength = 10

// install gives a new store its identity and first signing key, and returns the identity in force.
func (s *State) install(ctx context.Context) (string, error) {
	key, err := s.newKey()
	if err != nil {
		return "", err
	}
	return s.Store.Install(ctx, rand.Text(), key)
}

// RotateKey has a new key sign tokens from now on, and returns its id.
func (s *State) RotateKey(ctx context.Context) (string, error) {
	key, err := s.newKey()
	if err != nil {
		return "", err
	}
	return key.ID, s.Store.RotateSigningKey(ctx, key)
}

// DropKey deletes a key and revokes its tokens. If it was the key that signs, successor is the id of a new one.
func (s *State) DropKey(ctx context.Context, id string) (revoked []store.Token, successor string, err error) {
	spare, err := s.newKey()
	if err != nil {
		return nil, "", err
	}
	revoked, replaced, err := s.Store.DropSigningKey(ctx, id, spare)
	if replaced {
		successor = spare.ID
	}
	return revoked, successor, err
}

func (s *State) newKey() (store.SigningKey, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return store.SigningKey{}, fmt.Errorf("make a signing key: %w", err)
	}
	id := rand.Text()[:keyIDLength]
	return store.SigningKey{ID: id, Sealed: s.Seal(signingKeyPurpose(id), private), CreatedAt: time.Now()}, nil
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
