package wptest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// InstallPlugins installs a copy of each folder and PHP file in dir as a plugin, until a Reset. It activates none, and returns their names.
func (s *Site) InstallPlugins(t testing.TB, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	// PHP caches no code under wp-content, which a large plugin needs. So the copies lie elsewhere, behind links.
	copies, err := os.MkdirTemp(s.dir, "plugins-")
	check(t, err)
	for _, entry := range entries {
		name := entry.Name()
		from, to := filepath.Join(dir, name), filepath.Join(copies, name)
		info, err := os.Stat(from)
		check(t, err)
		switch {
		case strings.HasPrefix(name, "."):
			continue
		case info.IsDir():
			check(t, os.CopyFS(to, os.DirFS(from)))
			check(t, os.Symlink(to, s.path("wp-content", "plugins", name)))
		case filepath.Ext(name) == ".php":
			// WordPress follows no link to a plugin that is one file.
			code, err := os.ReadFile(from)
			check(t, err)
			check(t, os.WriteFile(s.path("wp-content", "plugins", name), code, 0o600))
		default:
			continue
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		t.Fatalf("wptest: %s holds no plugin; give a folder with a folder or a PHP file for each", dir)
	}
	return names
}
