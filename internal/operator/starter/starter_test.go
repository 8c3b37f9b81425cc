package starter

import (
	"path/filepath"
	"testing"

	"wp-agent-gateway/config"
)

func TestTypedTextStaysTextInTheFirstConfiguration(t *testing.T) {
	t.Setenv(PasswordVariable, "abcd efgh")
	for _, login := range []string{
		"null", "007", "<<", "*a", "a #c", `"\`, "$HOME", "a$$b", "{{.URL}}", "josé@example.com", "x\", [y]",
	} {
		path := filepath.Join(t.TempDir(), "gateway.yaml")
		s := Starter{Connection: Connection{URL: "https://example.com/$x"}, Login: login, Listen: "127.0.0.1:0", AdminListen: "[::1]:0", CanDraft: true}
		if err := s.Write(path, ""); err != nil {
			t.Errorf("%q: %v", login, err)
			continue
		}
		cfg, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if reader := cfg.Agents["reader"]; reader.User != login || reader.Grant != nil || cfg.Sites[SiteName].URL != s.URL || len(cfg.Warnings) > 0 {
			t.Errorf("%q: reader %+v, url %q, warnings %v", login, reader, cfg.Sites[SiteName].URL, cfg.Warnings)
		}
	}
}
