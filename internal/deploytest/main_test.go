// Package deploytest checks the files under deploy/ with the programs that read them.
package deploytest

import (
	"os"
	"testing"

	"wp-agent-gateway/internal/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }
