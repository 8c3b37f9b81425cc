// Package deploy checks the files under deploy/ with the programs that read them.
// What needs a large download, root or minutes is behind the build tag slow.
package deploy

import (
	"os"
	"testing"

	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }
