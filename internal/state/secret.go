package state

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wp-agent-gateway/internal/disk"
)

const (
	secretFileName = "secret"
	secretBytes    = 32
)

type secret struct {
	key    []byte
	source string // names it in errors
}

func (s *secret) derive(use string) ([]byte, error) {
	return hkdf.Key(sha256.New, s.key, nil, "wp-agent-gateway "+use, secretBytes)
}

func decodeSecret(text, source string) (*secret, bool) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	return &secret{key: key, source: source}, err == nil && len(key) == secretBytes
}

// parseConfiguredSecret returns nil when no secret is configured.
func parseConfiguredSecret(text string) (*secret, error) {
	if text == "" {
		return nil, nil
	}
	root, ok := decodeSecret(text, "state.secret")
	if !ok {
		return nil, fmt.Errorf("state.secret must be %d bytes in base64: make one with `openssl rand -base64 %[1]d`", secretBytes)
	}
	return root, nil
}

// keptSecret reads the directory's own secret, and makes it if nothing has needed one yet.
func (s *State) keptSecret(installed bool) (*secret, error) {
	// The log is listed before the secret is read: a process that started a chain in between has written the secret by then.
	chains, err := os.ReadDir(s.AuditDir)
	if err != nil {
		return nil, fmt.Errorf("read the state directory: %w", err)
	}
	path := filepath.Join(s.Dir, secretFileName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if installed || len(chains) > 0 {
			return nil, fmt.Errorf("the state in %s needs its secret, but %s is missing and state.secret is not set: "+
				"restore either one, or move the directory away to start afresh, which ends every token", s.Dir, path)
		}
		if err := createSecretFile(path); err != nil {
			return nil, fmt.Errorf("create the state secret: %w", err)
		}
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("read the state secret: %w", err)
	}
	root, ok := decodeSecret(string(text), path)
	if !ok {
		return nil, fmt.Errorf("%s is damaged: it should hold %d bytes in base64; restore it from a backup", path, secretBytes)
	}
	return root, nil
}

// createSecretFile publishes a whole file by linking it, which unlike renaming
// leaves alone a secret that another process has just made.
func createSecretFile(path string) error {
	key := make([]byte, secretBytes)
	rand.Read(key)
	text := base64.StdEncoding.EncodeToString(key) + "\n"
	err := disk.WriteWhole(path, strings.NewReader(text), func(draft, path string) error {
		if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%w: on a file system without hard links, set state.secret", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(path))
}
