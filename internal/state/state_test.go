package state

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/testkit"
)

const childDirVariable = "STATE_TEST_ISSUE_IN"

// TestMain lets the test binary stand in for `gateway token issue`.
func TestMain(m *testing.M) {
	dir := os.Getenv(childDirVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // the parent starts all its children together by closing this
	signed, err := issueIn(dir, "")
	if err != nil {
		fmt.Print(err)
		os.Exit(1)
	}
	fmt.Print(signed)
}

func issueIn(dir, secret string) (string, error) {
	s, err := Open(context.Background(), config.State{Dir: dir, Secret: config.NewSecret(secret)})
	if err != nil {
		return "", err
	}
	signed, _, err := s.Tokens.Issue(context.Background(), authn.Request{Agent: "writer", TTL: time.Hour})
	return signed, errors.Join(err, s.Close())
}

func open(t *testing.T, dir, secret string) *State {
	t.Helper()
	s, err := Open(t.Context(), config.State{Dir: dir, Secret: config.NewSecret(secret)})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func secretOf(b byte) string { return base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{b}, 32)) }

func TestProcessesThatOpenANewDirectoryTogetherAgree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state")
	gate, release, err := os.Pipe()
	testkit.Must(t, err)
	defer gate.Close()
	children, outputs := make([]*exec.Cmd, 8), make([]strings.Builder, 8)
	for i := range children {
		children[i] = exec.CommandContext(t.Context(), os.Args[0])
		children[i].Env = append(os.Environ(), childDirVariable+"="+dir)
		children[i].Stdin, children[i].Stdout = gate, &outputs[i]
		testkit.Must(t, children[i].Start())
	}
	testkit.Must(t, release.Close())
	for i, child := range children {
		if err := child.Wait(); err != nil {
			t.Errorf("%v: %s", err, &outputs[i])
		}
	}
	s := open(t, dir, "")
	for i := range outputs {
		_, err := s.Tokens.Verify(t.Context(), outputs[i].String())
		testkit.Must(t, err)
	}
}

func TestAWrongOrLostSecretIsRefusedAndTheRightOneStillWorks(t *testing.T) {
	write := func(text string) func(string) error {
		return func(dir string) error { return os.WriteFile(filepath.Join(dir, secretFileName), []byte(text), 0o600) }
	}
	lose := func(dir string) error { return os.Remove(filepath.Join(dir, secretFileName)) }
	keep := func(string) error { return nil }
	for name, row := range map[string]struct {
		harm             func(dir string) error
		configured, want string
	}{
		"another is configured": {keep, secretOf(2), "state.secret is not the secret"},
		"not base64":            {keep, "correct horse battery staple", "32 bytes in base64"},
		"too short":             {keep, "c2hvcnQ=", "32 bytes in base64"},
		"blank":                 {keep, " ", "32 bytes in base64"},
		"the file is changed":   {write(secretOf(2)), "", "/secret is not the secret"},
		"the file is emptied":   {write(""), "", "is damaged"},
		"the file is lost":      {lose, "", "is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, secretFileName)
			signed, err := issueIn(dir, "")
			testkit.Must(t, err)
			original, err := os.ReadFile(path)
			testkit.Must(t, err)
			testkit.Must(t, row.harm(dir))
			harmed, _ := os.ReadFile(path)

			_, err = Open(t.Context(), config.State{Dir: dir, Secret: config.NewSecret(row.configured)})
			testkit.WantError(t, err, row.want)
			if len(row.configured) > 1 && strings.Contains(err.Error(), row.configured) {
				t.Errorf("the error quotes the secret: %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, harmed) {
				t.Error("the secret was replaced")
			}
			_, err = open(t, dir, string(original)).Tokens.Verify(t.Context(), signed)
			testkit.Must(t, err)
		})
	}
}

func TestAConfiguredSecretIsNotKeptAndCannotBeDropped(t *testing.T) {
	dir := t.TempDir()
	open(t, dir, secretOf(1))
	_, err := Open(t.Context(), config.State{Dir: dir})
	testkit.WantError(t, err, "is missing and state.secret is not set")
}

func TestNoSecretIsMadeForAnAuditLogThatHasLostItsOwn(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(dir, auditDirName), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(dir, auditDirName, "chain.jsonl"), []byte("{}\n"), 0o600))
	_, err := Open(t.Context(), config.State{Dir: dir})
	testkit.WantError(t, err, "is missing")
}

func TestInstallationsThatShareASecretDoNotShareTokens(t *testing.T) {
	signed, err := issueIn(t.TempDir(), secretOf(1))
	testkit.Must(t, err)
	if _, err := open(t, t.TempDir(), secretOf(1)).Tokens.Verify(t.Context(), signed); !errors.Is(err, authn.ErrInvalid) {
		t.Errorf("Verify = %v", err)
	}
}

// Existing audit logs stop verifying if this changes. The value is from `openssl kdf … HKDF`.
func TestTheAuditKeyIsDerivedAsItAlwaysWas(t *testing.T) {
	const want = "2505204e676a5320629a3ea7cba59a3669a4fc3dc08c75be131b8e41670e825a"
	if got := hex.EncodeToString(open(t, t.TempDir(), secretOf(1)).AuditKey); got != want {
		t.Errorf("AuditKey = %s, want %s", got, want)
	}
}

func TestASealedValueOpensOnlyWholeForItsPurposeAndSecret(t *testing.T) {
	s, plain := open(t, t.TempDir(), secretOf(1)), []byte("a held call")
	sealed := s.Seal("call 1", plain)
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, s.Seal("call 1", plain)) {
		t.Error("sealing gives the value away")
	}
	if got, err := open(t, t.TempDir(), secretOf(1)).Unseal("call 1", sealed); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("Unseal = %q, %v", got, err)
	}
	refused := func(_ []byte, err error) {
		t.Helper()
		testkit.WantError(t, err, "cannot unseal")
	}
	refused(s.Unseal("call 2", sealed))
	refused(open(t, t.TempDir(), secretOf(2)).Unseal("call 1", sealed))
	for i := range sealed {
		damaged := bytes.Clone(sealed)
		damaged[i] ^= 1
		refused(s.Unseal("call 1", damaged))
		refused(s.Unseal("call 1", sealed[:i]))
	}
}

func TestStateIsPrivateWhenMadeAndAfterALooseRestore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	s := open(t, dir, "")
	_, err := certs.SelfSigned(dir, nil)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(s.AuditDir, "chain.jsonl"), nil, 0o600))
	var paths []string
	testkit.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	expectPrivate := func(path string, want bool) {
		t.Helper()
		info, err := os.Stat(path)
		testkit.Must(t, err)
		if private := info.Mode()&groupAndOthers == 0; private != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	for _, path := range paths {
		expectPrivate(path, true)
	}
	expectPrivate(filepath.Join(dir, store.FileName+"-wal"), true)

	notes := filepath.Join(dir, "notes.txt")
	testkit.Must(t, os.WriteFile(notes, nil, 0o600))
	paths = append(paths, notes)
	for _, path := range paths {
		testkit.Must(t, os.Chmod(path, 0o755))
	}
	open(t, dir, "")
	for _, path := range paths {
		expectPrivate(path, path != dir && path != notes && filepath.Base(path) != ".gitignore") // those are the operator's
	}
}

func TestAnUnusableDirectoryNamesTheSetting(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	for _, dir := range []string{"", file} {
		_, err := Open(t.Context(), config.State{Dir: dir})
		testkit.WantError(t, err, "set state.dir")
	}
}
