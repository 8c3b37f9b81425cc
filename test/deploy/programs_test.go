package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

const checkout = "../.."

// shell runs programs in a directory, with additions to the environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func shellIn(t *testing.T, dir string, env ...string) shell { return shell{t, dir, env} }

func (s shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), args[0], args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// run returns the standard output of a program that must succeed.
func (s shell) run(args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

func (s shell) wantFailure(cause string, args ...string) {
	s.t.Helper()
	if output, err := s.command(args...).CombinedOutput(); err == nil || !bytes.Contains(output, []byte(cause)) {
		s.t.Errorf("%s: got %v, want a failure that says %q\n%s", strings.Join(args, " "), err, cause, output)
	}
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	testkit.Must(t, os.CopyFS(copied, os.DirFS(filepath.Join(checkout, dir))))
	return copied
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Must(t, err)
	return string(text)
}

// editFile replaces texts, given as pairs of old and new, each of which the file must hold.
func editFile(t *testing.T, path string, pairs ...string) {
	t.Helper()
	text := readText(t, path)
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%s lacks %q", path, pairs[i])
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

// writeSecrets writes the files that docs/install.md asks for, under the names that name gives them.
func writeSecrets(t *testing.T, password string, name func(string) string) {
	t.Helper()
	for secret, value := range map[string]string{
		"wordpress": password,
		"state":     strings.Repeat("A", 43) + "=",
		"postgres":  "postgres://gateway:password@db.example.com/gateway?sslmode=verify-full",
	} {
		testkit.Must(t, os.WriteFile(name(secret), []byte(value+"\n"), 0o600))
	}
}
