package acme

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/test/pgtest"
)

func TestStorageBehavesAsAFileSystemOnBothDatabases(t *testing.T) {
	t.Parallel()
	for database, settings := range map[string]config.State{
		"SQLite":     {Dir: t.TempDir()},
		"PostgreSQL": {Dir: t.TempDir(), Postgres: config.NewSecret(pgtest.URL(t)), Secret: config.NewSecret(strings.Repeat("A", 43) + "=")},
	} {
		t.Run(database, func(t *testing.T) {
			ctx := t.Context()
			opened, err := state.Open(ctx, settings)
			if err != nil {
				t.Fatal(err)
			}
			defer opened.Close()
			s := &storage{state: opened}
			want := func(want string, got ...any) {
				t.Helper()
				if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
					t.Errorf("got %s, want %s", text, want)
				}
			}
			for i, path := range []string{"a_b/one", "a_b/deep/two", "a_b/deep/three", "a_bc/four", "axb/five", "a_b/one"} {
				want("<nil>", s.Store(ctx, path, []byte{byte(i)}))
			}
			value, err := s.Load(ctx, "a_b/one")
			want("[5] <nil>", value, err)
			_, err = s.Load(ctx, "a_b/deep")
			want("true", errors.Is(err, fs.ErrNotExist))
			paths, err := s.List(ctx, "a_b", false)
			want("[a_b/deep a_b/one] <nil>", paths, err)
			paths, err = s.List(ctx, "a_b", true)
			want("[a_b/deep/three a_b/deep/two a_b/one] <nil>", paths, err)
			for path, terminal := range map[string]string{"a_b": "false", "a_b/one": "true"} {
				info, err := s.Stat(ctx, path)
				want(terminal+" <nil>", info.IsTerminal, err)
			}
			want("<nil> <nil>", s.Delete(ctx, "a_b"), s.Delete(ctx, "a_b"))
			want("false true true", s.Exists(ctx, "a_b/deep/two"), s.Exists(ctx, "a_bc"), s.Exists(ctx, "axb/five"))
		})
	}
}
