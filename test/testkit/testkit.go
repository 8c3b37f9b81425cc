// Package testkit has the few assertions and chores that many packages' tests need.
//
// It imports nothing of the gateway's, so any package's own tests can use it. The gateway's program does not.
package testkit

import (
	"errors"
	"flag"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError ends the test unless there is an error with the text in it.
func WantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error = %v, want one with %q", err, text)
	}
}

// Equal fails the test at a difference, and lets it go on.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// FreeAddress returns a loopback address that was free just now, for a server that cannot pick its own.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Root is the relative path of the repository, which lies above every test's own directory.
// It does not ask runtime.Caller, whose paths are not real under -trimpath.
func Root() string {
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); !errors.Is(err, fs.ErrNotExist) {
			return dir
		}
	}
}

// SeedRapid makes a package's property tests repeat. Call it from TestMain, so that -rapid.seed still wins.
func SeedRapid() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
