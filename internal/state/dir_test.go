package state_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/test/testkit"
)

func TestGitIgnoresANewStateDirectory(t *testing.T) {
	project := t.TempDir()
	s, err := state.Open(t.Context(), config.State{Dir: filepath.Join(project, "state")})
	testkit.Must(t, err)
	testkit.Must(t, s.Close())
	git := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q; git add .; git ls-files")
	git.Dir = project
	added, err := git.Output()
	if err != nil || len(added) > 0 {
		t.Errorf("git add took %q: %v", added, err)
	}
}
