package server

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsReloadedOnceItHasStoppedChanging(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	w := watchConfig(path)
	for i, poll := range []struct {
		content string
		reload  bool
	}{{"old", false}, {"n", false}, {"new", false}, {"new", true}, {"new", false}, {"", false}, {"new", false}, {"new", false}} {
		if err := os.WriteFile(path, []byte(poll.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := w.changeIsComplete(); got != poll.reload {
			t.Errorf("poll %d, of %q: reload is %v", i, poll.content, got)
		}
	}
}
