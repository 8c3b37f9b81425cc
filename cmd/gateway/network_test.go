//go:build slow

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wp-agent-gateway/test/wptest"
)

// These transcripts get a multisite network at $SITE, with the passwords $ADMINISTRATOR, of a super admin, and $SITEADMIN.
func TestNetworkTranscripts(t *testing.T) {
	testscript.Run(t, transcripts("testdata/network", func(env *testscript.Env) {
		site := wptest.OpenNetwork(env.T().(testing.TB))
		env.Setenv("SITE", site.URL)
		env.Setenv("ADMINISTRATOR", site.Users["administrator"].Password)
		env.Setenv("SITEADMIN", site.Users["siteadmin"].Password)
	}))
}
