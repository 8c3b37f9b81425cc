package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/testkit"
)

func TestAPastedRulePackGetsTheMessagesThatTheConfigurationGets(t *testing.T) {
	for pack, want := range map[string]string{
		"name: a\nroutes:\n\t- match: GET /a\n":             "line 3 is indented with a tab",
		"```yaml\nname: a\n```\n":                           "line 1 is a Markdown code fence",
		"name: a\nroutes:\n\u00a0\u00a0- {match: GET /a}\n": "line 3 has a non-breaking space",
		"name:\u00a0a\n":                                    "line 1 has a non-breaking space",
		"# nothing\n":                                       "the file is empty",
	} {
		dir := t.TempDir()
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "pack.yaml"), []byte(pack), 0o600))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "gateway.yaml"), []byte(`{tls: {disabled: true}, sites: {blog: {url: "http://127.0.0.1", rule_packs: [pack.yaml]}}, agents: {a: {}}}`), 0o600))
		if _, err := config.Load(filepath.Join(dir, "gateway.yaml")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pack, err, want)
		}
	}
}
