package config

import (
	"bytes"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/testkit"
)

func TestAFaultGivesOneErrorWithItsLineAndRemedy(t *testing.T) {
	t.Setenv("UNSET", "")
	url := func(text string) string { return edited("https://example.com", text) }
	tls := func(text string) string { return edited("self_signed: true", text) }
	for _, row := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"empty file", "# nothing\n", 1, "holds no settings"},
		{"second document", base + "---\nlisten: :1\n", 8, "second YAML document"},
		{"not a mapping", "hello", 1, "expected keys and values"},
		{"unknown key", agent + "    grants: [read]", 11, `agents.a: unknown key "grants"; did you mean "grant"?`},
		{"misspelt required key", edited("url:", "ulr:"), 4, `did you mean "url"?`},
		{"minutes for months", base + "audit: {keep: 12m}", 8, "audit.keep: is shorter than audit.rotate_age"},
		{"misplaced key", base + "grant: [read]", 8, "check its indentation"},
		{"repeated key", agent + "    user: bot", 11, `"user" is already set on line 10; keep one of the two`},
		{"pasted section", agent + "agents:\n  b: {}", 11, `"agents" is already set on line 8; merge the two`},
		{"repeated agent", agent + "  a: {}", 11, `"a" is already set on line 9`},
		{"circular merge", base + "agents:\n  a: &a {<<: *a}", 9, "circle"},
		{"tab", edited("  blog", "\tblog"), 3, "indented with a tab"},
		{"code fence", "```yaml\n" + base + "```", 1, "Markdown code fence"},
		{"Latin-1", base + "# caf\xe9\nlisten: :1\n", 8, "save the file as UTF-8"},
		{"curly quotes", agent + "    deny: [“edit_users”]", 11, "curly quotes"},
		{"non-breaking space in a value", agent + "    deny: [read,\u00a0edit_users]", 11, "non-breaking space"},
		{"non-breaking indentation", agent + "\u00a0\u00a0deny: []", 11, "non-breaking space"},
		{"zero-width space", agent + "    deny: [edit_users\u200b]", 11, "invisible character"},
		{"terminal escape in a key", base + `"\e[2J": 1`, 8, "invisible character"},
		{"scalar for a list", agent + "    deny: edit_users", 11, "expected a list; write [one, two]"},
		{"list for a scalar", base + "listen: [a]", 8, "expected a single value"},
		{"missing comma", agent + "    deny: [edit_users list_users]", 11, "several capabilities"},
		{"wildcard capability", agent + "    deny: [edit_*]", 11, `take no "*"`},
		{"unquoted wildcard", agent + "    tools: {deny: [*]}", 11, "put quotes"},
		{"empty value", base + "agents:\n  a:\n    user:\n    grant: [read]", 10, "has no value"},
		{"unset variable", base + "listen: ${UNSET}", 8, "UNSET is unset or empty"},
		{"variable with a default", base + "listen: ${UNSET:-x}", 8, "starts no variable"},
		{"variable without braces", edited("hunter2", "$WP_APP_PASSWORD"), 7, "needs braces"},
		{"variable in braces", base + "state: {dir: ${HOME}}", 8, `quotes around "${NAME}"`},
		{"variable as a key", base + "agents:\n  ${HOME}:", 9, "only in values"},
		{"tilde", base + "state: {dir: ~/state}", 8, "${HOME}"},
		{"yes", base + "    allow_plain_http: yes", 8, "true or false"},
		{"fraction", base + "limits: {depth: 1.5}", 8, "whole number"},
		{"zero", base + "limits: {pairs: 0}", 8, "above zero"},
		{"decimal size", base + "limits: {body: 16MB}", 8, "such as 16MiB"},
		{"duration without a unit", base + "limits: {site_timeout: 30}", 8, "s, m, h or d"},
		{"port alone", base + "listen: 8443", 8, "host:port"},
		{"colliding listeners", base + "listen: :9090", 8, "both use port 9090"},
		{"colliding by name", base + "listen: localhost:9090", 8, "both use port 9090"},
		{"no TLS", edited("tls: {self_signed: true}\n", ""), 1, "exactly one of"},
		{"two ways of TLS", tls("self_signed: true, disabled: true"), 1, "exactly one of"},
		{"misspelt TLS", tls("selfsigned: true"), 1, `did you mean "self_signed"?`},
		{"certificate alone", tls("cert_file: c"), 1, "go together"},
		{"missing certificate", tls("cert_file: c, key_file: empty"), 1, "cert_file: cannot read"},
		{"not a certificate", tls("cert_file: empty, key_file: empty"), 1, "PEM certificate"},
		{"postgres without a secret", base + "state: {postgres: 'postgres:///gateway'}", 8, "set state.secret too"},
		{"no sites", "tls: {disabled: true}", 1, "sites: missing"},
		{"empty sites", "tls: {disabled: true}\nsites:", 2, "there is no site"},
		{"plain HTTP", url("http://example.com"), 4, "allow_plain_http"},
		{"loopback look-alike", url("http://127.0.0.1.example.com"), 4, "allow_plain_http"},
		{"no scheme", url("example.com"), 4, "like https://example.com"},
		{"query", url("https://example.com/?"), 4, "query or a fragment"},
		{"bad port", url("https://example.com:99999"), 4, "1 to 65535"},
		{"API root", url("https://example.com/wp-json/"), 4, "without /wp-json"},
		{"public_url", base + "public_url: agents.example.com", 8, "not a web address"},
		{"no password", edited("password: hunter2", ""), 6, "or password_file"},
		{"two passwords", base + "        password_file: empty", 7, "keep one of the two"},
		{"empty password file", edited("password: hunter2", "password_file: empty"), 7, "the file is empty"},
		{"marked password file", edited("password: hunter2", "password_file: marked"), 7, "byte-order mark"},
		{"id alone", base + "        id: 7", 6, "go together"},
		{"route without requires", base + "    routes:\n      - match: GET /a", 9, "requires: missing"},
		{"route with blank requires", base + "    routes:\n      - match: GET /a\n        requires:", 10, "write [] for none"},
		{"route that nobody could meet", base + "    routes: [{match: GET /a, requires_any: []}]", 8, "names no capability"},
		{"ability with blank alternatives", base + "    abilities: {a/b: {requires_any: }}", 8, "names no capability"},
		{"route without a method", base + "    routes: [{match: /a, requires: []}]", 8, "not a method and a route"},
		{"MCP server with a wildcard", base + "    mcp_servers: [{route: /acme/*}]", 8, "not a server's route"},
		{"MCP server at a core route", base + "    mcp_servers: [{route: /wp/v2/posts}]", 8, "WordPress's own"},
		{"MCP server at an ability's route", base + "    mcp_servers: [{route: /wp-abilities/v1/abilities}]", 8, "WordPress's own"},
		{"MCP server twice", base + "    mcp_servers: [{route: /a/b}, {route: A/b/}]", 8, "listed already"},
		{"MCP tool of many abilities", base + "    mcp_servers: [{route: /a/b, tools: {t: a/*}}]", 8, "not one ability"},
		{"blank write_categories", base + "    write_categories:", 8, "write [] for none"},
		{"category", agent + "    tools: {allow_categories: [a b]}", 11, "category's slug"},
		{"tool", agent + "    tools: {deny: [a/b c/d]}", 11, "not a tool name"},
		{"unattended", agent + "    unattended: [ERASE /a]", 11, "not a method"},
		{"agent name", base + "agents:\n  my agent:", 9, "not a plain name"},
		{"site name", edited("blog", "blög"), 3, "not a plain name"},
		{"unknown site", agent + "    site: blgo", 11, `did you mean "blog"?`},
		{"ambiguous site", base + "  shop: {url: 'https://example.org'}\nagents:\n  a:", 10, "use one of blog, shop"},
		{"unknown user", base + "agents:\n  a: {user: bto}", 9, `did you mean "bot"?`},
		{"grant to a visitor", base + "agents:\n  a: {grant: [read]}", 9, "without a user"},
		{"approval for a visitor", base + "agents:\n  a: {grant_with_approval: [read]}", 9, "without a user"},
		{"auth_source", agent + "    auth_source: agent-token", 11, `did you mean "agent_token"?`},
		{"mode", agent + "    mode: off", 11, "use one of enforce, observe"},
		{"budget without a window", agent + "    budgets: [{limit: 1}]", 11, "per: missing"},
	} {
		t.Run(row.name, func(t *testing.T) {
			path := write(t, row.text, "empty", "", "marked", "\ufeffabc")
			_, err := Load(path)
			got := fmt.Sprint(err)
			if !strings.HasPrefix(got, fmt.Sprintf("%s:%d: ", path, row.line)) || !strings.Contains(got, row.want) || strings.ContainsAny(got, "\n\x1b") {
				t.Errorf("got %s\nwant one error on line %d with %q", got, row.line, row.want)
			}
		})
	}
}

func TestEveryFaultIsReportedInFileOrder(t *testing.T) {
	path := write(t, edited("https:", "http:")+"agents:\n  a: {user: nobody, mdoe: x, deny: y}\nlimits: {depth: x}\n")
	_, err := Load(path)
	var lines []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		number, _, _ := strings.Cut(strings.TrimPrefix(line, path+":"), ":")
		lines = append(lines, number)
	}
	testkit.Equal(t, "lines", lines, []string{"4", "9", "9", "9", "10"})
}

func TestUnreadableAndOversizedFilesAreRefused(t *testing.T) {
	multiplying := "sites:\n  s0: &m0 {url: x}\n"
	for i := 1; i < 30; i++ {
		multiplying += fmt.Sprintf("  s%d: &m%d {<<: [*m%d, *m%[3]d]}\n", i, i, i-1)
	}
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent.yaml"): "gateway init",
		t.TempDir(): "is a directory",
		write(t, strings.Repeat("#", largestFile+1)): "larger than 4 MiB",
		write(t, multiplying):                        "use fewer aliases",
	} {
		if _, err := Load(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	texts := []string{
		edited("https://example.com", "https://bot:hunter2@example.com"),
		edited("https://example.com", "https://bot:hunter2/x@example.com"),
		edited("https://example.com", "https://example.com?key=hunter2"),
		base + "state: {secret: hunter2}",
		base + "state: {postgres: hunter2}",
		base + "state: {secret: abc,hunter2}",
		base + "limits:\n  depth: ${SECRET}",
		base + "agents:\n  a:\n    user: ${SECRET}",
		edited("bot:\n        password: hunter2", "bot: hunter2"),
		edited("\n      bot:\n        password: hunter2", " {bot:hunter2}"),
	}
	for _, line := range []string{
		"password: *hunter2", "password: !hunter2", "password: !hunter2 x", "password: !!int hunter2", "password: &hunter2",
		`password: "hunter2`, "password: @hunter2", "password: [hunter2]", "password: {hunter2}", "password: hunter2: x",
		"password: ${hunter2", "password: “hunter2”", "password:hunter2", "{password:hunter2}", "{password: a,hunter2}",
		"password hunter2", "pasword: hunter2", "password_file: hunter2", "password_file: ${SECRET}", "password: |hunter2",
	} {
		texts = append(texts, edited("password: hunter2", line))
	}
	for _, text := range texts {
		if _, err := Load(write(t, text)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v for:\n%s", err, text)
		}
	}
}

func TestASecretIsRedactedHoweverItIsPrinted(t *testing.T) {
	c := mustLoad(t, base)
	user := c.Sites["blog"].Users["bot"]
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		testkit.Equal(t, verb, fmt.Sprintf(verb, user.Password), redacted)
		if got := fmt.Sprintf(verb, struct{ hidden Secret }{user.Password}); strings.Contains(got, "hunter2") {
			t.Errorf("%s of an unexported field = %s", verb, got)
		}
	}
	var out bytes.Buffer
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "secret", user.Password, "user", user)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "secret", user.Password, "user", user)
	if err := json.MarshalWrite(&out, user); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); strings.Contains(got, "hunter2") || strings.Count(got, redacted) != 5 {
		t.Errorf("want five redactions in %s", got)
	}
}
