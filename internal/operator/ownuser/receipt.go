package ownuser

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/disk"
)

// receipt is how the gateway knows a user that it has made. Anyone might register the login, and a user can write anything
// into its own profile. So the user is created with a random address that is on disk first, and that nobody can know
// until the user exists. From then on the id and the time of registration count too, which no user can choose.
type receipt struct {
	Email      string `json:"email"`
	ID         int64  `json:"id,omitzero"`
	Registered string `json:"registered,omitzero"`
}

const emailDomain = "@wp-agent-gateway.invalid"

// newReceipt picks an address that takes no mail, so that the user's password cannot be reset.
func newReceipt() receipt {
	return receipt{Email: strings.ToLower(rand.Text()) + emailDomain}
}

func (r receipt) isFor(u *user) bool {
	return r.Email != "" && r.Email == u.email && (r.ID == 0 || r.ID == u.ID && r.Registered == u.registered)
}

// PasswordFile is where the application password of an agent's own user is kept.
func (a *Admin) PasswordFile(agent string) string { return a.file("password", agent) }

func (a *Admin) file(kind, agent string) string {
	return fileOf(a.stateDir, a.url, kind, a.Login(agent))
}

// fileOf has a part for the site, since the same login may be on several.
func fileOf(stateDir, siteURL, kind, login string) string {
	site := sha256.Sum256([]byte(siteURL))
	return filepath.Join(stateDir, fmt.Sprintf("%s-%s-%x", kind, login, site[:4]))
}

// readReceipt returns the zero receipt if there is none.
func readReceipt(path string) (r receipt, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err != nil {
		return r, fmt.Errorf("read %s: %w", path, err)
	}
	return r, nil
}

func (a *Admin) keepReceipt(agent string, r receipt) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return keep(a.file("user", agent), content)
}

// keep returns once the file, which only its owner can read, is on disk.
func keep(path string, line []byte) error {
	if err := disk.WriteWhole(path, bytes.NewReader(append(line, '\n')), os.Rename); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return disk.SyncDir(filepath.Dir(path))
}
