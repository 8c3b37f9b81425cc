package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheDigestFollowsEveryNamedFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	sources := Sources{Path: filepath.Join(dir, "gateway.yaml")}
	for _, step := range []struct {
		file, text string
		changes    bool
	}{
		{"gateway.yaml", "typo: 1\nsites: {blog: {rule_packs: [pack], users: {bot: {password_file: password}}}}", true},
		{"pack", "new", true},
		{"password", "one", true},
		{"password", "one", false},
		{"password", "two", true},
		{"other", "one", false},
		{"gateway.yaml", "webhooks: [{secret_file: other}]", true},
		{"other", "two", true},
		{"password", "three", false},
	} {
		before := sources.Digest()
		if err := os.WriteFile(filepath.Join(dir, step.file), []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if changed := sources.Digest() != before; changed != step.changes {
			t.Errorf("after writing %q to %s, changed is %v", step.text, step.file, changed)
		}
	}
}
