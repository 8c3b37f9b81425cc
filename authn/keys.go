package authn

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"
)

// catchUpPause spaces the refreshes that callers ask for, however many tokens name an unknown key.
const catchUpPause = 50 * time.Millisecond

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

func (v *view) key(id string) *Key {
	if i := slices.IndexFunc(v.keys, func(key Key) bool { return key.ID == id }); i >= 0 {
		return &v.keys[i]
	}
	return nil
}

// findKey returns a key, ErrInvalid or ErrUnavailable. Another process may have
// made the key a moment ago, so only a refresh begun after the call can say that there is none.
func (r *revocations) findKey(ctx context.Context, id string) (*Key, error) {
	if key := r.current.Load().key(id); key != nil {
		return key, nil
	}
	view := r.catchUp(ctx)
	if key := view.key(id); key != nil {
		return key, nil
	} else if view.failure != nil {
		return nil, ErrUnavailable
	}
	return nil, ErrInvalid
}

// catchUp shares one refresh among all the callers who wait for it.
func (r *revocations) catchUp(ctx context.Context) *view {
	arrived := r.begun.Load()
	r.catchingUp.Lock()
	defer r.catchingUp.Unlock()
	if r.current.Load().serial <= arrived {
		time.Sleep(catchUpPause)
		_ = r.refresh(context.WithoutCancel(ctx)) // the view has the failure
	}
	return r.current.Load()
}
