//go:build slow

package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

// start runs a server until the test ends, and returns the groups of pattern once its log has them.
func (s shell) start(pattern string, args ...string) []string {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	testkit.Must(s.t, err)
	defer log.Close()
	server := s.command(args...)
	server.Stdout, server.Stderr = log, log
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
	testkit.Must(s.t, server.Start())
	s.t.Cleanup(func() { _ = server.Wait() })
	var match []string
	await(s.t, args[0]+" to start", func() (bool, any) {
		text := readText(s.t, log.Name())
		match = regexp.MustCompile(pattern).FindStringSubmatch(text)
		return match != nil, text
	})
	return match[1:]
}

// await waits for a condition, which also returns what it saw.
func await(t *testing.T, what string, holds func() (bool, any)) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(250 * time.Millisecond) {
		if done, seen := holds(); done {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s, and last saw %v", what, seen)
		}
	}
}
