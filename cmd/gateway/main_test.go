package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

type withWordPress struct{ m *testing.M }

func (w withWordPress) Run() int { return wptest.Main(w.m) }

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	testscript.Main(withWordPress{m}, map[string]func(){"gateway": main})
}

// These transcripts get a state directory with an older schema at $OLDER_STATE, to copy.
func TestOfflineTranscripts(t *testing.T) {
	older, err := filepath.Abs("../../test/samples/testdata/v1/state")
	testkit.Must(t, err)
	testscript.Run(t, transcripts("testdata/offline", func(env *testscript.Env) { env.Setenv("OLDER_STATE", older) }))
}

// These transcripts get an empty database at $POSTGRES, another at $OTHER_POSTGRES, and a seeded site at $SITE.
func TestPostgresTranscripts(t *testing.T) {
	testscript.Run(t, transcripts("testdata/postgres", func(env *testscript.Env) {
		t := env.T().(testing.TB)
		site := wptest.Open(t)
		env.Setenv("SITE", site.URL)
		env.Setenv("ADMINISTRATOR", site.Users["administrator"].Password)
		env.Setenv("POSTGRES", pgtest.URL(t))
		env.Setenv("OTHER_POSTGRES", pgtest.URL(t))
	}))
}

// These transcripts get a seeded site at $SITE, and the passwords $ADMINISTRATOR and $SUBSCRIBER.
func TestWordPressTranscripts(t *testing.T) {
	testscript.Run(t, transcripts("testdata/wordpress", func(env *testscript.Env) {
		site := wptest.Open(env.T().(testing.TB))
		env.Values[siteKey{}] = scriptSite{site, env.T().(testing.TB)}
		env.Setenv("SITE", site.URL)
		env.Setenv("ADMINISTRATOR", site.Users["administrator"].Password)
		env.Setenv("SUBSCRIBER", site.Users["subscriber"].Password)
		env.Setenv("PUBLISHED", site.Expand("{others_publish_post}"))
	}))
}

func transcripts(dir string, setup func(*testscript.Env)) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                scriptCommands(),
		Setup: func(env *testscript.Env) error {
			// Under -race each process would otherwise sleep a second as it exits.
			env.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0")
			env.Values[serverKey{}] = new(scriptServer)
			setup(env)
			return nil
		},
	}
}
