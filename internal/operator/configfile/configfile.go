// Package configfile writes and edits the configuration file for commands. A file is loaded before it takes
// the place of another, and a reader sees all of the old one or all of the new.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/disk"
)

// Lock makes commands that edit the file take turns. It locks the directory, since an edit replaces the file.
func Lock(path string) (unlock func(), err error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	// Some network file systems cannot lock a directory. Edit.Apply still notices a change made meanwhile.
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX)
	return func() { dir.Close() }, nil
}

// Create writes a new file that serve would accept. It never replaces one.
func Create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return disk.WriteWhole(path, bytes.NewReader(content), func(draft, path string) error {
		if _, err := config.Load(draft); err != nil {
			return withoutLines(err, draft)
		}
		if err := os.Chmod(draft, 0o644); err != nil { //nolint:gosec // it holds no secret, and serve may run as another user
			return err
		}
		return os.Link(draft, path)
	})
}

// Edit is a change to the file that has not been made yet. The first error of its methods comes out of Check and Apply.
type Edit struct {
	path         string
	old, content []byte
	err          error
}

// Open starts an edit from the file as it is now.
func Open(path string) *Edit {
	content, err := os.ReadFile(path)
	return &Edit{path: path, old: content, content: content, err: err}
}

// Changes reports whether the edit would change the file.
func (e *Edit) Changes() bool { return !bytes.Equal(e.old, e.content) }

// InvalidError says what is wrong with the settings that an edit would make.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

// withoutLines drops the places from a draft's faults, since nobody can look at the draft.
func withoutLines(err error, draft string) error {
	return InvalidError(regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(draft)+`:\d+: `).ReplaceAllString(err.Error(), ""))
}

// Check returns the settings that the edit would make, and fails if the file could not be replaced. It changes nothing.
// Credentials need not be at hand, since the serving process may get them from an environment of its own.
func (e *Edit) Check() (cfg *config.Config, err error) {
	if e.err != nil {
		return nil, e.err
	}
	// The draft lies beside the path as it was given, where the file's relative paths start.
	err = disk.WriteWhole(e.path, bytes.NewReader(e.content), func(draft, _ string) (err error) {
		if cfg, err = config.LoadWithoutCredentials(draft); err != nil {
			return withoutLines(err, draft)
		}
		return nil
	})
	if err == nil {
		err = e.replace(func(string, string) error { return nil })
	}
	if denied, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s cannot be replaced: %w; run the command as a user who may write to it and to its directory", e.path, denied.Err)
	}
	return cfg, err
}

// Apply checks the edit and replaces the file. It calls first just before that, and gives up if it fails.
func (e *Edit) Apply(first func() error) (*config.Config, error) {
	cfg, err := e.Check()
	if err != nil || !e.Changes() {
		return cfg, err
	}
	if err := first(); err != nil {
		return nil, err
	}
	return cfg, e.replace(func(draft, target string) error {
		if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, e.old) {
			return fmt.Errorf("%s has been changed meanwhile, and was left as it is; run the command again", e.path)
		}
		if err := os.Rename(draft, target); err != nil {
			return err
		}
		return disk.SyncDir(filepath.Dir(target))
	})
}

// replace has publish put a draft with the file's owner and mode in its place. A symbolic link stays one.
func (e *Edit) replace(publish func(draft, target string) error) error {
	target, err := filepath.EvalSymlinks(e.path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY, 0) // A rename would ignore that the file is read-only.
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return disk.WriteWhole(target, bytes.NewReader(e.content), func(draft, target string) error {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok {
			if err := os.Chown(draft, int(owner.Uid), int(owner.Gid)); err != nil {
				return err
			}
		}
		if err := os.Chmod(draft, info.Mode().Perm()); err != nil {
			return err
		}
		return publish(draft, target)
	})
}
