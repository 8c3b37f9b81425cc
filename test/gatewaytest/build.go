package gatewaytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Build returns the path of the gateway program, built for this test.
func Build(t testing.TB) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "gateway")
	if err := BuildAt(binary); err != nil {
		t.Fatal(err)
	}
	return binary
}

// BuildAt builds the program as make does, and so shares its cache.
func BuildAt(binary string) error {
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "wp-agent-gateway/cmd/gateway") //nolint:gosec // a test names the path
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}
