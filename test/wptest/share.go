package wptest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
)

// description is what another process needs to use a site.
type description struct {
	Site   *Site
	Core   string
	Seeded map[string]tableState
}

// Share returns the environment entry that makes Open use one of these sites in a child process.
func Share(sites ...*Site) (string, error) {
	var dirs []string
	for _, s := range sites {
		text, err := json.Marshal(description{s, s.core, s.seeded})
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(s.path("site.json"), text, 0o600); err != nil {
			return "", err
		}
		dirs = append(dirs, s.dir)
	}
	return siteVariable + "=" + strings.Join(dirs, string(filepath.ListSeparator)), nil
}

// claim picks a site that no other process has picked, or else the first. The claim ends with this process.
func claim(dirs []string) string {
	for _, dir := range dirs {
		// A bare descriptor, since the collector would close an os.File.
		fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		if syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return dir
		}
		_ = syscall.Close(fd)
	}
	return dirs[0]
}

func attach(dir string) (*Site, error) {
	text, err := os.ReadFile(filepath.Join(dir, "site.json"))
	if err != nil {
		return nil, fmt.Errorf("%s names no running site; unset it: %w", siteVariable, err)
	}
	var shared description
	if err := json.Unmarshal(text, &shared); err != nil {
		return nil, err
	}
	s := shared.Site
	s.dir, s.core, s.seeded = dir, shared.Core, shared.Seeded
	return s, s.connect()
}
