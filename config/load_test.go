package config

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"wp-agent-gateway/principal"
	"wp-agent-gateway/test/testkit"
)

// base ends inside the site, on line 7, so that a test can add to the user,
// the site or the top by its indentation.
const base = `tls: {self_signed: true}
sites:
  blog:
    url: https://example.com
    users:
      bot:
        password: hunter2
`

// agent ends inside an agent, on line 10.
const agent = base + "agents:\n  a:\n    user: bot\n"

func edited(old, replacement string) string { return strings.Replace(base, old, replacement, 1) }

// write saves the text, and any further name and content pairs beside it.
func write(t testing.TB, text string, beside ...string) string {
	t.Helper()
	dir := t.TempDir()
	files := append([]string{"gateway.yaml", text}, beside...)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "gateway.yaml")
}

func mustLoad(t *testing.T, text string, beside ...string) *Config {
	t.Helper()
	c, err := Load(write(t, text, beside...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAbsentKeysTakeTheirDefaults(t *testing.T) {
	c := mustLoad(t, agent)
	testkit.Equal(t, "listeners", []string{c.Listen, c.Admin.Listen, c.PublicURL}, []string{":8443", "127.0.0.1:9090", ""})
	testkit.Equal(t, "state", c.State, State{Dir: filepath.Join(filepath.Dir(c.Path), "state")})
	testkit.Equal(t, "limits", c.Limits, Limits{
		Body: 16 << 20, Upload: 256 << 20, Reply: 64 << 20, InFlight: 96 << 20, Depth: 64, Values: 100_000, Pairs: 1000, Headers: 64 << 10,
		HeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, WriteTimeout: time.Minute,
		IdleTimeout: 2 * time.Minute, SiteTimeout: time.Minute, SiteRefresh: 30 * time.Second,
	})
	testkit.Equal(t, "audit", c.Audit, Audit{UnauthenticatedPerSecond: 20, ParameterSize: 4096, RotateSize: 64 << 20, RotateAge: 24 * time.Hour})
	testkit.Equal(t, "site", c.Sites["blog"], &Site{
		Name: "blog", URL: "https://example.com", MaxRunning: 32, MaxWaiting: 128,
		Users:           map[string]*User{"bot": {Login: "bot", Password: NewSecret("hunter2")}},
		WriteCategories: []string{"write", "publishing", "mutating", "destructive"},
	})
	testkit.Equal(t, "agent", c.Agents["a"], &Agent{Name: "a", Site: "blog", User: "bot", AuthSource: principal.AgentToken, Mode: Enforce})
}

func TestRulesAndAgentsAreReadAsWritten(t *testing.T) {
	c := mustLoad(t, base+`    write_categories: []
    abilities:
      acme/*: {requires: [read], write: false, dangerous: true}
    routes:
      - {match: "GET /acme/v1/{id}", requires: []}
agents:
  visitor:
  a:
    user: bot
    auth_source: user
    grant:
    tools: {only: [], allow: [acme/x], allow_write_tools: True}
    unattended: ["acme/x?force", "DELETE /wp/v2/posts/{id}?force"]
    budgets: [{capability: publish_posts, limit: 5, per: 1d, suspend: true}]
    rate_limit: {limit: 600, per: 1m}
    mode: observe
`)
	site := c.Sites["blog"]
	testkit.Equal(t, "write_categories", site.WriteCategories, []string{})
	testkit.Equal(t, "ability", site.Abilities["acme/*"], AbilityRule{Requires: []string{"read"}, Write: new(false), Dangerous: true})
	testkit.Equal(t, "routes", site.Routes, []RouteRule{{Match: "GET /acme/v1/{id}", Requires: []string{}, Line: 12}})
	testkit.Equal(t, "visitor", c.Agents["visitor"], &Agent{Name: "visitor", Site: "blog", AuthSource: principal.AgentToken, Mode: Enforce})
	testkit.Equal(t, "agent", c.Agents["a"], &Agent{
		Name: "a", Site: "blog", User: "bot", AuthSource: principal.User, Grant: []string{}, Mode: Observe,
		Tools:      Tools{Only: []string{}, Allow: []string{"acme/x"}, AllowWriteTools: true},
		Unattended: []string{"acme/x?force", "DELETE /wp/v2/posts/{id}?force"},
		Budgets:    []Budget{{Capability: "publish_posts", Limit: 5, Per: 24 * time.Hour, Suspend: true}},
		RateLimit:  &RateLimit{Limit: 600, Per: time.Minute},
	})
}

func TestMergesYieldToOwnKeysThenToEarlierMerges(t *testing.T) {
	c := mustLoad(t, base+`agents:
  one: &one {user: bot, grant: &caps [edit_posts], mode: observe}
  two: &two {user: bot, grant: [upload_files], deny: *caps}
  both: {mode: enforce, <<: [*one, *two]}
`)
	both := c.Agents["both"]
	testkit.Equal(t, "merged", []any{both.Name, both.Mode, both.Grant, both.Deny}, []any{"both", Enforce, []string{"edit_posts"}, []string{"edit_posts"}})
}

func TestTheEnvironmentSuppliesValuesButNeverStructure(t *testing.T) {
	t.Setenv("PAIRS", "50")
	t.Setenv("ON", "true")
	t.Setenv("TRICKY", `x", id: 1, y: [${PAIRS}] # $$`)
	t.Setenv("FROM_FILE", "abc\n")
	c := mustLoad(t, base+"    allow_plain_http: ${ON}\nlimits:\n  pairs: ${PAIRS}\n  body: ${PAIRS}KiB\n")
	testkit.Equal(t, "scalars", []any{c.Sites["blog"].AllowPlainHTTP, c.Limits.Pairs, c.Limits.Body}, []any{true, 50, int64(50 << 10)})
	for written, want := range map[string]string{
		"${TRICKY}": `x", id: 1, y: [${PAIRS}] # $$`, "${FROM_FILE}": "abc",
		"$${PAIRS}": "${PAIRS}", "$$${PAIRS}": "$50", "a$b$": "a$b$", "007": "007", "1.10": "1.10", "no": "no",
	} {
		testkit.Equal(t, written, mustLoad(t, edited("hunter2", written)).Sites["blog"].Users["bot"].Password.Reveal(), want)
	}
}

func TestSecretFilesStartAtTheConfigurationAndLoseTheirNewline(t *testing.T) {
	key := strings.Repeat("A", 43) + "="
	c := mustLoad(t, edited("password: hunter2", "password_file: pw")+"state: {secret_file: key}\n", "pw", "ab ${cd}\r\n", "key", key+"\n")
	testkit.Equal(t, "password", c.Sites["blog"].Users["bot"].Password.Reveal(), "ab ${cd}")
	testkit.Equal(t, "secret", c.State.Secret.Reveal(), key)
}

func TestSiteURLsGetOneSpelling(t *testing.T) {
	for written, want := range map[string]string{
		"HTTPS://Example.com/Blog/":                     "https://example.com/Blog",
		"http://localhost:8080/":                        "http://localhost:8080",
		"http://127.0.0.2":                              "http://127.0.0.2",
		"http://[::1]:80":                               "http://[::1]:80",
		"http://wp.example\n    allow_plain_http: true": "http://wp.example",
	} {
		testkit.Equal(t, written, mustLoad(t, edited("https://example.com", written)).Sites["blog"].URL, want)
	}
}

func TestListenersMayShareAPortOnlyWhereTheyCannotCollide(t *testing.T) {
	for _, pair := range [][2]string{{"127.0.0.1:0", "127.0.0.1:0"}, {"127.0.0.2:9090", "127.0.0.1:9090"}} {
		c := mustLoad(t, base+"listen: "+pair[0]+"\nadmin:\n  listen: "+pair[1])
		testkit.Equal(t, "listeners", [2]string{c.Listen, c.Admin.Listen}, pair)
	}
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	inUTF16 := func(order binary.AppendByteOrder) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + agent)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	want := mustLoad(t, agent)
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + agent,
		"CRLF":             strings.ReplaceAll(agent, "\n", "\r\n"),
		"UTF-16LE":         inUTF16(binary.LittleEndian),
		"UTF-16BE":         inUTF16(binary.BigEndian),
		"no last newline":  strings.TrimSpace(agent),
		"document markers": "---\n" + agent + "---\n",
	} {
		got := mustLoad(t, text)
		testkit.Equal(t, name, []any{got.TLS, got.Sites, got.Agents}, []any{want.TLS, want.Sites, want.Agents})
	}
}

func TestOnlySiteCredentialsMayBeMissingForOfflineCommands(t *testing.T) {
	t.Setenv("UNSET", "")
	for text, want := range map[string]string{
		edited("hunter2", "${UNSET}"):                            "",
		edited("password: hunter2", "password_file: absent"):     "",
		edited("password: hunter2", "password_file: ${UNSET}/p"): "",
		edited("self_signed: true", "cert_file: c, key_file: k"): "",
		edited("https://example.com", "${UNSET}"):                "UNSET is unset",
		edited("password: hunter2", ""):                          "password: missing",
		base + "state:\n  secret: ${UNSET}":                      "UNSET is unset",
		base + "state: {secret_file: absent}":                    "cannot read",
	} {
		path := write(t, text)
		if _, err := Load(path); err == nil {
			t.Errorf("Load accepted:\n%s", text)
		}
		if _, err := LoadWithoutCredentials(path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for:\n%s", err, want, text)
		}
	}
}

func TestLoadStateIgnoresFaultsInOtherSections(t *testing.T) {
	path := write(t, "sites: 3\nsites: 4\nagnets: {}\nwebhooks: []\nstate: {dir: kept}\n")
	state, err := LoadState(path)
	testkit.Equal(t, "state", []any{state, err}, []any{State{Dir: filepath.Join(filepath.Dir(path), "kept")}, nil})
}

func TestLoadStateNeverFallsBackToTheWrongDirectory(t *testing.T) {
	for text, want := range map[string]string{
		"stat: {dir: x}":                   `did you mean "state"?`,
		"state: {dri: x}":                  `did you mean "dir"?`,
		"state: {dir: x}\nstate: {dir: y}": "already set on line 1",
		"state: {postgres: x}":             "set state.secret too",
		"state: {secret: short}":           "not 32 bytes",
		"":                                 "holds no settings",
	} {
		if _, err := LoadState(write(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("LoadState(%q) = %v, want %q", text, err, want)
		}
	}
}

func FuzzLoadAcceptsOnlyCompleteSettings(f *testing.F) {
	f.Add(agent)
	f.Add(agent + "    budgets: [{limit: 1, per: 1h}]\n  b: &b {<<: *b}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, fileSuffix) {
			return // would open whatever path the fuzzer made up
		}
		c, err := Load(write(t, text))
		if err != nil {
			return
		}
		for _, a := range c.Agents {
			if site := c.Sites[a.Site]; site == nil || a.User != "" && site.Users[a.User].Password.Reveal() == "" {
				t.Errorf("agent %q has no site or no password", a.Name)
			}
		}
	})
}
