package state

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/disk"
)

// copyFiles copies the gateway's own files but for the database. Retention's marks
// come after the log, so that they account for any file that it removed meanwhile.
func copyFiles(settings config.State, from, to string) error {
	patterns := []string{auditDirName + "/*" + audit.Suffix, auditDirName + "/expired.*", auditIDFileName, certs.DirName + "/*.pem"}
	if settings.Secret.Reveal() == "" {
		patterns = append(patterns, secretFileName)
	}
	for _, pattern := range patterns {
		dir, pattern := filepath.Split(pattern)
		entries, err := os.ReadDir(filepath.Join(from, dir))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(err, os.MkdirAll(filepath.Join(to, dir), 0o700)); err != nil {
			return err
		}
		for _, entry := range entries {
			if wanted, _ := filepath.Match(pattern, entry.Name()); !wanted {
				continue
			}
			if err := copyMissing(filepath.Join(from, dir), filepath.Join(to, dir), entry.Name()); err != nil {
				return err
			}
		}
		if err := disk.SyncDir(filepath.Join(to, dir)); err != nil {
			return err
		}
	}
	return nil
}

// copyMissing copies a file, whole or not at all, unless the target exists. An audit file also replaces a target that holds only its first records.
func copyMissing(from, to, name string) error {
	source, err := os.Open(filepath.Join(from, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	if target := filepath.Join(to, name); exists(target) {
		if longer, err := continues(source, target); !longer {
			return err
		}
	}
	return disk.WriteWhole(filepath.Join(to, name), source, os.Rename)
}

// continues reports whether source is the audit file at path with more records, as when that came from an earlier backup.
func continues(source *os.File, path string) (bool, error) {
	if filepath.Ext(path) != audit.Suffix {
		return false, nil
	}
	whole, sourceErr := source.Stat()
	part, err := os.Stat(path)
	if err := errors.Join(sourceErr, err); err != nil || part.Size() >= whole.Size() {
		return false, err
	}
	kept, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return false, err
	}
	start := make([]byte, len(kept))
	_, err = source.ReadAt(start, 0)
	return err == nil && bytes.Equal(start, kept), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
