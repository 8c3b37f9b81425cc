//go:build slow

package deploy

import (
	"path/filepath"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
)

func TestTheSystemdUnitIsValidAndHardened(t *testing.T) {
	sh := shellIn(t, copyOf(t, "deploy/systemd"))
	unit := filepath.Join(sh.dir, "wp-agent-gateway.service")
	editFile(t, unit, "/usr/local/bin/gatewayctl", filepath.Join(sh.dir, "gatewayctl"), "/usr/local/bin/gateway", gatewaytest.Build(t))
	// Without this option an unknown key is only a warning.
	verify := []string{"systemd-analyze", "verify", "--recursive-errors=no", unit}
	// Exposure runs from 0 to 100.
	security := []string{"systemd-analyze", "security", "--offline=true", "--threshold=16", unit}
	sh.run(verify...)
	sh.run(security...)

	editFile(t, unit, "\nSystemCallFilter=", "\nSystemCallFilters=")
	sh.wantFailure("SystemCallFilters", verify...)
	sh.wantFailure("exposure", security...)
}
