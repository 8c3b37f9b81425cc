package acme

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"

	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
)

// errUnreadable tells a store that fails from one that holds something unusable.
var errUnreadable = errors.New("the store cannot be read")

// storage is certmagic's file system, kept sealed in the store that replicas share.
type storage struct {
	state   *state.State
	unlocks sync.Map // by name, a func()
}

func purpose(path string) string { return "certificate file " + path }

func (s *storage) Store(ctx context.Context, path string, value []byte) error {
	return s.state.Store.PutCertificateFile(ctx, store.CertificateFile{Path: path, Sealed: s.state.Seal(purpose(path), value), ModifiedAt: time.Now()})
}

func (s *storage) Load(ctx context.Context, path string) ([]byte, error) {
	files, err := s.find(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Path == path {
			return s.state.Unseal(purpose(path), file.Sealed)
		}
	}
	return nil, fs.ErrNotExist
}

func (s *storage) Delete(ctx context.Context, path string) error {
	return s.state.Store.DeleteCertificateFiles(ctx, path)
}

func (s *storage) Exists(ctx context.Context, path string) bool {
	_, err := s.find(ctx, path)
	return err == nil
}

func (s *storage) List(ctx context.Context, dir string, recursive bool) ([]string, error) {
	files, err := s.find(ctx, dir)
	var paths []string
	for _, file := range files {
		rest, inside := strings.CutPrefix(file.Path, dir+"/")
		if !recursive {
			rest, _, _ = strings.Cut(rest, "/")
		}
		if inside {
			paths = append(paths, dir+"/"+rest)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

func (s *storage) Stat(ctx context.Context, path string) (certmagic.KeyInfo, error) {
	files, err := s.find(ctx, path)
	if err != nil {
		return certmagic.KeyInfo{}, err
	}
	return certmagic.KeyInfo{Key: path, Modified: files[0].ModifiedAt, IsTerminal: files[0].Path == path}, nil
}

// find returns at least one file, or an error.
func (s *storage) find(ctx context.Context, path string) ([]store.CertificateFile, error) {
	files, err := s.state.Store.CertificateFiles(ctx, path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	case len(files) == 0:
		return nil, fs.ErrNotExist
	}
	return files, nil
}

func (s *storage) Lock(ctx context.Context, name string) error {
	unlock, err := s.state.Locks.Lock(ctx, "acme "+name)
	if err == nil {
		s.unlocks.Store(name, unlock)
	}
	return err
}

func (s *storage) Unlock(_ context.Context, name string) error {
	unlock, held := s.unlocks.LoadAndDelete(name)
	if !held {
		return fmt.Errorf("the lock %s is not held", name)
	}
	unlock.(func())()
	return nil
}
