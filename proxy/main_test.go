package proxy_test

import (
	"os"
	"testing"

	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }
