// Package state opens the state directory, for the server and every command alike.
//
// All keys are derived from one secret, or sealed with it. It is made only for a directory that has
// no history; a wrong or missing one is an error, and is never replaced. State
// files are for their owner alone. Any number of processes may open one
// directory at the same moment, even a new one.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state/keylock"
	"wp-agent-gateway/internal/state/store"
)

const auditDirName = "audit"

// State is an open state directory.
type State struct {
	Dir    string
	Store  *store.Store
	Tokens *authn.Authority
	// Locks are shared by all of the installation's processes, on every replica.
	Locks *keylock.Shared
	// Replicated means that the store is in PostgreSQL, and other machines may have audit logs of their own.
	Replicated bool
	// AuditDir exists, and holds the audit log's chains.
	AuditDir string
	// AuditKey keys the hash that chains audit records.
	AuditKey []byte
	// FingerprintKey keys the hashes by which the store knows a call again.
	FingerprintKey []byte
	// SignInKey marks the application passwords that this installation has asked for.
	SignInKey []byte
	// Grants signs OAuth's codes and refresh tokens.
	Grants grant.Signer

	sealer
}

// Open opens the state, and creates it in a directory that has not been used. Without a secret in the
// settings, one is made once and kept in the directory.
func Open(ctx context.Context, settings config.State) (*State, error) {
	dir, secret := settings.Dir, settings.Secret.Reveal()
	if settings.InPostgres() && secret == "" {
		return nil, errors.New("state.postgres needs state.secret, which every replica must share")
	}
	if dir == "" {
		return nil, errors.New("no state directory is named: set state.dir")
	}
	configured, err := parseConfiguredSecret(secret)
	if err != nil {
		return nil, err
	}
	s := &State{Dir: dir, Replicated: settings.InPostgres(), AuditDir: settings.AuditDir()}
	if err := cmp.Or(MakeDir(dir), os.MkdirAll(s.AuditDir, 0o700)); err != nil {
		return nil, fmt.Errorf("create the state directory: %w: set state.dir to a directory that this user can write", err)
	}
	if err := tighten(dir); err != nil {
		return nil, fmt.Errorf("make the state private: %w: run the gateway as the user who owns %s", err, dir)
	}
	usedErr := checkUnused(settings)
	if usedErr != nil {
		// Opening a missing database would create it, and a restore would then refuse to run.
		if err := Find(ctx, settings); err != nil {
			return nil, err
		}
	}
	if s.Store, err = OpenStore(ctx, settings); err != nil {
		return nil, err
	}
	s.Locks = s.Store.Locks()
	if err := s.unlock(ctx, configured, usedErr); err != nil {
		return nil, errors.Join(err, s.Store.Close())
	}
	s.KeepReserve()
	return s, nil
}

// OpenStore opens the store alone, which needs no secret. It makes one if need be, so call Find first.
func OpenStore(ctx context.Context, settings config.State) (*store.Store, error) {
	if settings.InPostgres() {
		return store.OpenPostgres(ctx, settings.Postgres.Reveal())
	}
	return store.Open(ctx, settings.Dir)
}

// Close closes the state. Call it after Tokens.Watch and the last call have returned.
func (s *State) Close() error {
	s.Tokens.Close()
	return s.Store.Close()
}

// unlock finds the secret and sets up all that depends on it. It installs an empty store, unless usedErr says that the directory has been used before.
func (s *State) unlock(ctx context.Context, root *secret, usedErr error) error {
	id, err := s.Store.InstallationID(ctx)
	if err != nil {
		return err
	}
	if id == "" && usedErr != nil {
		return usedErr
	}
	if root == nil {
		if root, err = s.keptSecret(id != ""); err != nil {
			return err
		}
	}
	if s.AuditKey, err = root.derive("audit chain"); err != nil {
		return err
	}
	if s.FingerprintKey, err = root.derive("call fingerprints"); err != nil {
		return err
	}
	if s.Grants.Key, err = root.derive("oauth grants"); err != nil {
		return err
	}
	if s.sealer, err = newSealer(root); err != nil {
		return err
	}
	if id == "" {
		if id, err = s.install(ctx); err != nil {
			return err
		}
	}
	s.Grants.Installation = id
	if s.SignInKey, err = root.derive("sign-in " + id); err != nil {
		return err
	}
	s.Tokens, err = authn.New(ctx, authn.Options{Issuer: id, Keys: s.signingKeys, Store: s.Store})
	if errors.Is(err, errUnseal) {
		return s.wrongSecret(root)
	}
	return err
}

func (s *State) wrongSecret(root *secret) error {
	if s.Replicated {
		return errors.New("state.secret is not the secret that the state in PostgreSQL was made with: give every replica the original")
	}
	if kept := filepath.Join(s.Dir, secretFileName); root.source != kept && exists(kept) {
		return fmt.Errorf("%s is not the secret that the state in %s was made with: set it to the text of %s", root.source, s.Dir, kept)
	}
	return fmt.Errorf("%s is not the secret that the state in %s was made with: restore the original, "+
		"or move the directory away to start afresh, which ends every token", root.source, s.Dir)
}
