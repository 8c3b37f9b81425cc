package configfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/testkit"
)

const head = `# The top.
tls: {self_signed: true}

sites:
  blog:   # aligned
    url: https://blog.example
    users: {old: {password: "${UNSET_PASSWORD}"}, new: {password_file: missing}}
`

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func apply(t *testing.T, e *Edit) (*config.Config, string) {
	t.Helper()
	cfg, err := e.Apply(func() error { return nil })
	if err != nil {
		t.Fatalf("%v in:\n%s", err, e.content)
	}
	content, err := os.ReadFile(e.path)
	testkit.Must(t, err)
	return cfg, string(content)
}

func TestAnEditLeavesTheRestOfTheTextAlone(t *testing.T) {
	for name, row := range map[string]struct{ before, after string }{
		"no section":       {"", "\nagents:\n  a:\n    user: new\n"},
		"an empty section": {"agents:   # none yet\nundo: {keep: 1d}\n", "agents:   # none yet\n  a:\n    user: new\nundo: {keep: 1d}\n"},
		"before a comment": {"agents:\n  b:\n    # deny: []\n\n# Undo.\nundo: {keep: 1d}\n", "agents:\n  b:\n    # deny: []\n\n  a:\n    user: new\n\n# Undo.\nundo: {keep: 1d}\n"},
		"no last break":    {"agents:\n    a:\n        grant: [\n          read\n        ]", "agents:\n    a:\n        grant: [\n          read\n        ]\n        user: new\n"},
		"a value":          {"agents:\n  a:\n    user: 'old'    # é\n", "agents:\n  a:\n    user: new    # é\n"},
		"in braces":        {"agents:\n  a: {mode: enforce}   # why\n", "agents:\n  a: {user: new, mode: enforce}   # why\n"},
		"over a merge":     {"agents:\n  b: &b {user: old}\n  a:\n    <<: *b\n", "agents:\n  b: &b {user: old}\n  a:\n    <<: *b\n    user: new\n"},
	} {
		for _, lineBreak := range []string{"\n", "\r\n"} {
			e := Open(fileWith(t, strings.ReplaceAll(head+row.before, "\n", lineBreak)))
			e.Set(Text("new"), "agents", "a", "user")
			if _, got := apply(t, e); got != strings.ReplaceAll(head+row.after, "\n", lineBreak) {
				t.Errorf("%s, with %q:\n%s", name, lineBreak, got)
			}
		}
	}
}

func TestAnEditDoesNotReachWhatSharesTheValue(t *testing.T) {
	for _, agents := range []string{
		"  a: &x\n    user: old # one\n    deny: [import]\n  b: *x # two\n",
		"  a: &x\n    user: old # one\n    deny: [import]\n  b:\n    <<: *x # two\n",
		"  b: &x\n    user: old # one\n    deny: [import]\n  a: *x # two\n",
		"  a: {user: &x old, deny: [import]} # one\n  b: {user: *x} # two\n",
		"  <<: {a: {user: old, deny: [import]}} # one\n  b: {user: old} # two\n",
	} {
		e := Open(fileWith(t, head+"agents:\n"+agents))
		e.Set(Text("new"), "agents", "a", "user")
		cfg, content := apply(t, e)
		a, b := cfg.Agents["a"], cfg.Agents["b"]
		if a.User != "new" || len(a.Deny) != 1 || b.User != "old" || strings.Count(content, "#") != 4 {
			t.Errorf("a is %s and b is %s in:\n%s", a.User, b.User, content)
		}
	}
}

func TestEveryAgentIsGivenTheSiteThatItLacks(t *testing.T) {
	e := Open(fileWith(t, head+"agents:\n  z: &z\n    user: old\n  y: *z\n  x: {<<: *z}\n  w:\n  v: {}\n  u: ~\n  t: {site: blog}\n"))
	e.FillEach("agents", "site", "blog")
	e.Set(Text("https://shop.example/$x"), "sites", "007", "url")
	cfg, content := apply(t, e)
	if len(cfg.Agents) != 7 || cfg.Sites["007"].URL != "https://shop.example/$x" || !strings.Contains(content, "y: *z") {
		t.Error(content)
	}
}

func TestAFileIsReplacedOnlyByAValidEditOfItself(t *testing.T) {
	path := fileWith(t, head)
	link := filepath.Join(t.TempDir(), "link.yaml")
	testkit.Must(t, os.Symlink(path, link))
	edit := func(user string) *Edit {
		e := Open(link)
		e.Set(Text(user), "agents", "a", "user")
		return e
	}
	_, err := edit("nobody").Apply(func() error { return nil })
	if _, ok := errors.AsType[InvalidError](err); !ok || !strings.HasPrefix(err.Error(), "agents.a.user: no such login") {
		t.Errorf("an invalid edit: %v", err)
	}
	if _, err := edit("new").Apply(func() error { return os.ErrClosed }); !errors.Is(err, os.ErrClosed) || Open(link).find([]string{"agents"}) != nil {
		t.Errorf("an edit that was not recorded: %v", err)
	}
	late := edit("old")
	apply(t, edit("new"))
	if _, err := late.Apply(func() error { return nil }); err == nil || !strings.Contains(err.Error(), "changed meanwhile") {
		t.Errorf("an edit of an earlier file: %v", err)
	}
	user, _ := Open(path).Get("agents", "a", "user")
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if left, _ := os.ReadDir(filepath.Dir(path)); user != "new" || info.Mode().Perm() != 0o640 || len(left) != 1 {
		t.Errorf("the link's target has user %q and mode %v, beside %v", user, info.Mode(), left)
	}
}
