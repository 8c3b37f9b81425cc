package authn

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
)

// Key is a signing key. Its ID is the kid in the header of the tokens that it signs.
type Key struct {
	ID      string
	Private ed25519.PrivateKey
}

// KeySource reads an installation's keys as they are now. All of them verify, and
// the last one signs. A change to them must also change the Store's TokenRevision.
type KeySource func(ctx context.Context) ([]Key, error)

func (source KeySource) read(ctx context.Context) ([]Key, error) {
	keys, err := source(ctx)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key Key) bool { return key.ID == "" || len(key.Private) != ed25519.PrivateKeySize }) {
		return nil, errors.New("a token authority needs a signing key, and each needs an id and an Ed25519 private key")
	}
	return keys, nil
}

func (m *mirrored) key(id string) *Key {
	if i := slices.IndexFunc(m.keys, func(key Key) bool { return key.ID == id }); i >= 0 {
		return &m.keys[i]
	}
	return nil
}

// findKey returns a key, ErrInvalid or ErrUnavailable. Another process may have
// made the key a moment ago, so only a refresh begun after the call can say that there is none.
func (a *Authority) findKey(ctx context.Context, id string) (*Key, error) {
	view, _ := a.mirror.View() // Verify refuses a stale view later.
	if key := view.Value.key(id); key != nil {
		return key, nil
	}
	view = a.mirror.CatchUp(ctx)
	if key := view.Value.key(id); key != nil {
		return key, nil
	}
	if view.Failure != nil {
		return nil, ErrUnavailable
	}
	return nil, ErrInvalid
}
