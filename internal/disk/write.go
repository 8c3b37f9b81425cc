package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WriteWhole writes a file for its owner alone, so that readers see all of it or none. It writes and syncs a draft
// beside path, and has publish give it that name: os.Rename replaces an existing file, and os.Link does not.
func WriteWhole(path string, content io.Reader, publish func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }() // A leftover is private, and is never read.
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}
