package suggest_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator/suggest"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	posts     = "/wp-json/wp/v2/posts"
	abilities = "/wp-json/wp-abilities/v1/abilities/"
)

type call struct{ method, target, body string }

// record makes calls, whatever comes of them, and waits for their records.
func record(t *testing.T, agent *gatewaytest.Agent, calls ...call) {
	t.Helper()
	var last gatewaytest.Reply
	for _, c := range calls {
		last = agent.Do(t, c.method, c.target, c.body)
	}
	agent.Gateway.Records(t, last)
}

func suggested(t *testing.T, g *gatewaytest.Gateway, since time.Time) string {
	t.Helper()
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	s, err := suggest.For(t.Context(), cfg, cfg.Agents["a"], g.State.AuditDir, since)
	if err != nil {
		t.Fatal(err)
	}
	out, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// paste puts a suggestion's own lines into the configuration, reloads, and returns what was loaded.
func paste(t *testing.T, g *gatewaytest.Gateway, suggestion string) *config.Config {
	t.Helper()
	_, agents, _ := strings.Cut(suggestion, "\nagents:\n")
	agents, site, _ := strings.Cut(agents, "sites:\n  blog:\n")
	g.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: strings.ReplaceAll("\n"+site, "\n    ", "\n")})
	cfg, err := config.Load(g.ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func contains(t *testing.T, suggestion string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(suggestion, part) {
			t.Errorf("%q is missing from:\n%s", part, suggestion)
		}
	}
}

func TestTheSuggestionIsEnoughAndHasNothingToSpare(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: administrator, mode: observe, grant: [list_users]}"})
	agent := g.Agent(t, "a")
	calls := []call{
		{"POST", posts, `{"title":"x"}`},
		{"POST", posts, `{"title":"y","status":"publish"}`},
		{"PUT", posts + "/{others_draft_post}", `{"title":"z"}`},
		{"GET", "/wp-json/wp/v2/pages/{others_private_page}", ""},
		{"POST", "/wp-json/batch/v1", `{"requests":[{"path":"/wp/v2/categories","body":{"name":"x"}}]}`},
		{"POST", abilities + "lab/draft-post/run", `{"input":{"title":"x"}}`},
		{"GET", abilities + "lab/count-posts/run", ""},
	}
	record(t, agent, calls...)
	suggestion := suggested(t, g, time.Time{})
	contains(t, suggestion, "for 7 calls", "- edit_posts # 3 calls", "dropped: list_users.")

	loaded := paste(t, g, suggestion).Agents["a"]
	want := []string{"edit_others_posts", "edit_posts", "manage_categories", "publish_posts", "read_private_pages"}
	if loaded.Mode != config.Enforce || !slices.Equal(loaded.Grant, want) || !slices.Equal(loaded.Tools.Allow, []string{"lab/draft-post"}) {
		t.Fatalf("got:\n%s", suggestion)
	}
	refuses := func(c call) bool { return agent.Do(t, c.method, c.target, c.body).Reason() != "" }
	for _, c := range calls {
		agent.Allowed(t, c.method, c.target, c.body)
	}
	for _, dropped := range slices.Concat(loaded.Grant, loaded.Tools.Allow) {
		// The list's key goes too if that was its only entry.
		paste(t, g, regexp.MustCompile(`(?m)(^ +tools:\n +allow:\n)?^ +- `+dropped+` .*\n`).ReplaceAllString(suggestion, ""))
		if !slices.ContainsFunc(calls, refuses) {
			t.Errorf("every call passes without %s", dropped)
		}
	}
}

func TestBuiltInToolsAreSuggestedByName(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: administrator, tools: {deny: [post.delete]}}"})
	agent := g.Agent(t, "a")
	client := mcptest.Connect(t, agent)
	client.Names(t)
	client.Refused(t, enforce.ToolNotPermitted, "post-create", `{"title":"x"}`)
	client.Refused(t, enforce.ToolNotPermitted, "post-delete", `{"id":{own_draft_post}}`)
	record(t, agent, call{"GET", posts, ""})
	suggestion := suggested(t, g, time.Time{})
	contains(t, suggestion, "for 2 calls", "- post.create # 1 call", `keeps out "post.delete"`)
	paste(t, g, suggestion)
	client.Allowed(t, "post-create", `{"title":"x"}`)
}

func TestOneCapabilityServesWhereSeveralWould(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: administrator}"})
	blockTypes := call{"GET", "/wp-json/wp/v2/block-types/core/paragraph", ""}
	record(t, g.Agent(t, "a"), blockTypes)
	contains(t, suggested(t, g, time.Time{}), "grant:\n      - edit_posts # 1 call\n    mode")
	record(t, g.Agent(t, "a"), call{"POST", "/wp-json/wp/v2/pages", `{"title":"x"}`})
	suggestion := suggested(t, g, time.Time{})
	contains(t, suggestion, "grant:\n      - edit_pages # 2 calls\n    mode")
	paste(t, g, suggestion)
	g.Agent(t, "a").Allowed(t, blockTypes.method, blockTypes.target, "")
}

func TestStubsRefuseUntilTheOperatorFillsThem(t *testing.T) {
	wp := wptest.Open(t)
	wp.Plugin(t, "acme", `add_action('rest_api_init', fn(): bool => register_rest_route('acme/v1', '/files/(?P<path>.+)',
		['methods' => 'GET', 'callback' => '__return_true', 'permission_callback' => '__return_true']));`)
	g := gatewaytest.Start(t, wp, gatewaytest.Config{Agents: "a: {user: administrator, mode: observe}"})
	agent := g.Agent(t, "a")
	calls := []call{
		{"GET", "/wp-json/lab/v1/stats", ""},
		{"GET", "/wp-json/acme/v1/files/a/b", ""},
		{"POST", abilities + "lab/undeclared-write/run", `{"input":{"title":"x"}}`},
		{"POST", posts, `{"title":"x","acme":1,"meta":{"_one":1,"footnotes":"","_two":3}}`},
	}
	record(t, agent, calls...)
	suggestion := suggested(t, g, time.Time{})
	contains(t, suggestion, "GET /acme/v1/files/{path...}", "_one: {requires: [CHOOSE_A_CAPABILITY]} # 1 call")
	if site := paste(t, g, suggestion).Sites["blog"]; len(site.Routes) != 2 || len(site.Abilities) != 1 || len(site.Meta) != 2 || len(site.Fields) != 1 {
		t.Fatalf("got:\n%s", suggestion)
	}
	for _, c := range calls {
		agent.Refused(t, enforce.CapabilityNotPermitted, c.method, c.target, c.body)
	}

	filled := strings.ReplaceAll(suggestion, "CHOOSE_A_CAPABILITY", "export")
	paste(t, g, filled)
	_, rules, _ := strings.Cut(filled, "\nsites:")
	paste(t, g, suggested(t, g, time.Time{})+"sites:"+rules)
	for _, c := range calls {
		agent.Allowed(t, c.method, c.target, c.body)
	}
}

func TestWhatIsNeverSuggested(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: `
base: &base {user: editor, deny: &denied [manage_categories], tools: {deny: [lab/draft-post], allow: [lab/publish-post]}}
a: {<<: *base, mode: observe, deny: *denied, grant_with_approval: [publish_posts, publish_pages], unattended: ["DELETE /wp/v2/pages/{id}"]}`})
	record(t, g.Agent(t, "a"), call{"POST", "/wp-json/wp/v2/pages", `{"title":"too early"}`})
	since := time.Now()
	record(t, g.Agent(t, "base"), call{"POST", "/wp-json/wp/v2/pages", `{"title":"another agent"}`})
	record(t, g.Agent(t, "a"),
		call{"POST", "/wp-json/wp/v2/users/me/application-passwords", `{"name":"x"}`},
		call{"POST", "/wp-json/wp/v2/pages/{own_draft_page}?id=1", `{"title":"x"}`},
		call{"POST", "/wp-json/wp/v2/pages", `{"title":`},
		call{"POST", "/wp-json/wp/v2/pages", `{"date":"soon"}`},
		call{"GET", "/_gateway/v1/whoami", ""},
		call{"GET", "/wp-json/wp/v2/settings", ""},
		call{"POST", "/wp-json/wp/v2/categories", `{"name":"x"}`},
		call{"POST", abilities + "lab/draft-post/run", `{"input":{"title":"x"}}`},
		call{"POST", abilities + "lab/imagined/run", `{}`},
		call{"GET", "/wp-json/imagined/v1/route", ""},
		call{"POST", posts, `{"title":"x","status":"publish"}`},
	)
	suggestion := suggested(t, g, since)
	contains(t, suggestion, "for 1 call of", `user lacks "manage_options"`, `deny names "manage_categories"`, `keeps out "lab/draft-post"`,
		`no ability "lab/imagined"`, `no route "GET /imagined/v1/route"`, "which stays so: 1 call", "but kept: publish_pages.", "dropped: lab/publish-post.")
	a := paste(t, g, suggestion).Agents["a"]
	got := fmt.Sprint(a.User, a.Grant, a.GrantWithApproval, a.Deny, a.Tools.Allow, a.Tools.Deny, a.Unattended)
	want := "editor[edit_posts] [publish_posts publish_pages] [manage_categories] [] [lab/draft-post] [DELETE /wp/v2/pages/{id}]"
	if got != want || strings.Count(suggestion, "Left out") != 5 || strings.Contains(suggestion, "sites:") {
		t.Errorf("got %s from:\n%s", got, suggestion)
	}
}

func TestAnAgentsTextStaysText(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: "a: {user: administrator}"})
	calls := []call{{"GET", "/wp-json/x/v1/%22%7D:%20%23%E2%80%A8agents:%E2%80%AE", ""}}
	for _, key := range []string{`_*`, `_${HOME}`, `_x\nagents: {a: {grant: [manage_options]}}`, `_\u001b[2J\u2028\u0085`, `_x: {requires: []} #`, `_a:`, `_-`} {
		calls = append(calls, call{http.MethodPost, posts, `{"meta":{"` + key + `":1}}`})
	}
	record(t, g.Agent(t, "a"), calls...)
	suggestion := suggested(t, g, time.Time{})
	for line := range strings.SplitSeq(suggestion, "\n") {
		if text.Printable(line) != line {
			t.Errorf("the line %q is not safe on a terminal", line)
		}
	}
	var whole map[string]any
	if err := yaml.Load([]byte(suggestion), &whole); err != nil || len(whole) != 2 {
		t.Fatalf("%v in:\n%s", err, suggestion)
	}
	cfg := paste(t, g, suggestion)
	if meta := slices.Collect(maps.Keys(cfg.Sites["blog"].Meta)); !slices.Equal(meta, []string{"_-"}) || !slices.Equal(cfg.Agents["a"].Grant, []string{"edit_posts"}) {
		t.Errorf("got:\n%s", suggestion)
	}
	contains(t, suggestion, `meta key "_*" yourself`, `meta key "_\x1b[2J\u2028\u0085" yourself`)
}
