package wptest

import (
	"os"
	"path/filepath"
)

// Isolated is the latest WordPress, for plugins that nobody here has read. Its PHP has no function that opens a
// connection, sends mail or starts a program, and it has its own copy of WordPress's files. It is no sandbox for hostile code.
const Isolated Version = "isolated"

func (s *Site) copyCore() error {
	// WordPress's files link to libraries beside them.
	share := s.path("share")
	if err := os.CopyFS(share, os.DirFS(filepath.Dir(s.core))); err != nil {
		return err
	}
	s.core = filepath.Join(share, filepath.Base(s.core))
	return nil
}
