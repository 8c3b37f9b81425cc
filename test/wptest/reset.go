package wptest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// tableState tells whether a table has changed, and how to create it again.
type tableState struct {
	Definition string // its CREATE TABLE statement, with the next auto-increment value
	Digest     string
}

func (s *Site) tableStates(ctx context.Context) (map[string]tableState, error) {
	tables, err := s.dump(ctx)
	if err != nil {
		return nil, err
	}
	states := map[string]tableState{}
	for name, rows := range tables {
		shown, err := s.Query(ctx, "SHOW CREATE TABLE "+quoted(name))
		if err != nil {
			return nil, err
		}
		states[name] = tableState{Definition: shown[0][1], Digest: digest(rows)}
	}
	return states, nil
}

// keepSeeded makes the database as it is now the state that reset returns to.
func (s *Site) keepSeeded(ctx context.Context) (err error) {
	if s.seeded, err = s.tableStates(ctx); err != nil {
		return err
	}
	for name := range s.seeded {
		if err := s.exec(ctx, "CREATE TABLE seeded."+quoted(name)+" AS SELECT * FROM "+quoted(name)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) reset(ctx context.Context) error {
	_, err := s.takeRequests()
	return errors.Join(err, s.restoreTables(ctx), s.restoreContent())
}

func (s *Site) restoreTables(ctx context.Context) error {
	current, err := s.tableStates(ctx)
	if err != nil {
		return err
	}
	var statements []string
	for name, state := range current {
		if state != s.seeded[name] {
			statements = append(statements, "DROP TABLE "+quoted(name))
		}
	}
	for name, state := range s.seeded {
		if state != current[name] {
			statements = append(statements, state.Definition, "INSERT INTO "+quoted(name)+" SELECT * FROM seeded."+quoted(name))
		}
	}
	return s.exec(ctx, statements...)
}

// restoreContent leaves in wp-content just the plugins and themes that WordPress ships.
func (s *Site) restoreContent() error {
	shipped := filepath.Join(s.core, "wp-content")
	for _, name := range []string{"mu-plugins", "uploads"} {
		dir := s.path("wp-content", name)
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
	}
	// The REST API can delete a plugin but not a theme, so plugins are copied and themes linked.
	if err := os.Symlink(filepath.Join(shipped, "themes"), s.path("wp-content", "themes")); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	plugins, shippedPlugins := s.path("wp-content", "plugins"), os.DirFS(filepath.Join(shipped, "plugins"))
	if slices.Equal(listing(os.DirFS(plugins)), listing(shippedPlugins)) {
		return nil
	}
	return errors.Join(os.RemoveAll(plugins), os.CopyFS(plugins, shippedPlugins))
}

// listing names every file in a tree, as far as the tree can be read.
func listing(tree fs.FS) []string {
	var paths []string
	_ = fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	return paths
}
