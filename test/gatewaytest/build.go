package gatewaytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"wp-agent-gateway/test/testkit"
)

// Build returns the path of the gateway program, which lasts as long as the test.
func Build(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "gateway")
	testkit.Must(t, BuildAt(binary))
	return binary
}

// BuildAt puts the program at a path. Under make test that is the one build, with the race detector,
// that all packages share. Otherwise it is built as make build PGO=off does it, and so shares that cache.
func BuildAt(binary string) error {
	if built := os.Getenv("TEST_GATEWAY"); built != "" {
		return os.Symlink(built, binary)
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "wp-agent-gateway/cmd/gateway") //nolint:gosec // a test names the path
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}
