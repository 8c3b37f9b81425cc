package config

import (
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
)

func wantWarnings(t *testing.T, got []Problem, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %v, want %q", got, want)
	}
	for i, warning := range got {
		line, text, _ := strings.Cut(want[i], " ")
		if !strings.Contains(warning.String(), "gateway.yaml:"+line+": ") || !strings.Contains(warning.Message, text) {
			t.Errorf("got %v, want %q", warning, want[i])
		}
	}
}

func TestLikelyMistakesAreWarnings(t *testing.T) {
	const described = base + "        id: 7\n        capabilities: [read, acme_send]\nagents:\n  a:\n    user: bot\n"
	for _, row := range []struct {
		name, text string
		want       []string
	}{
		{"core, network and shop", agent + "    grant: [edit_others_pages, manage_network, edit_shop_orders]", nil},
		{"granted typo", agent + "    grant:\n      - read\n      - pubish_posts", []string{`13 did you mean "publish_posts"?`}},
		{"denied typo", agent + "    deny: [Edit_Users]", []string{`11 did you mean "edit_users"?`}},
		{"budgeted typo", agent + "    budgets: [{capability: upload_file, limit: 1, per: 1h}]", []string{`11 "upload_files"?`}},
		{"required by an ability", base + "    abilities: {a/b: {requires: [raed]}}", []string{`8 "read"?`}},
		{"an alternative of a field", base + "    fields: {a: {requires_any: [read, raed]}}", []string{`8 "read"?`}},
		{"required by a route", base + "    routes: [{match: GET /a, requires: [raed]}]", []string{`8 "read"?`}},
		{"a plugin's own", agent + "    grant: [Acme send mail]", []string{"11 fine if a plugin"}},
		{"role", agent + "    grant: [editor]", []string{"11 is a role"}},
		{"meta capability", agent + "    grant_with_approval: [edit_post]", []string{`11 such as "edit_posts"`}},
		{"listed for the user", described + "    grant: [acme_send]", nil},
		{"lacked by the user", described + "    grant: [edit_posts]", []string{`13 "bot" lacks "edit_posts"`}},
		{"lone star", agent + `    tools: {deny: ["*"]}`, []string{`11 "*/*"`}},
		{"built-in tools", agent + `    tools: {allow: [post.create, "wc.*"], deny: ["*.*"]}`, nil},
		{"a tool's name in MCP", agent + `    tools: {deny: [post-delete]}`, []string{`11 "post.delete"?`}},
		{"an ability's name in MCP", agent + `    unattended: [acme-send-newsletter]`, []string{"11 namespace/name"}},
		{"nobody behind it", base + "agents:\n  a: {auth_source: user}", []string{"9 is autonomous"}},
	} {
		t.Run(row.name, func(t *testing.T) { wantWarnings(t, mustLoad(t, row.text).Warnings, row.want...) })
	}
}

func TestARulePackMakesItsCapabilitiesKnown(t *testing.T) {
	const pack = `
name: acme
capabilities: [archive_events]
routes: [{match: GET /acme/v1/events, requires: [read_events]}]
abilities: {acme/announce: {requires: [publish_events]}}
meta: {_venue: {requires: [edit_venues]}}`
	const agents = "agents:\n  a: {user: bot, grant: [archive_events, read_events, publish_events, edit_venues], deny: [read_evnets]}"
	wantWarnings(t, mustLoad(t, base+"    rule_packs: [acme.yaml]\n"+agents, "acme.yaml", pack).Warnings, `10 did you mean "read_events"?`)
	if warnings := mustLoad(t, base+agents).Warnings; len(warnings) != 5 {
		t.Errorf("without the pack: %v", warnings)
	}
}

func TestWhatABuiltInPackRequiresCanBeGrantedWithoutAWarning(t *testing.T) {
	for _, pack := range ceilingmap.BuiltInPacks() {
		names := ceilingmap.CapabilitiesIn([]ceilingmap.Pack{pack})
		if len(names) == 0 {
			t.Errorf("%s names no capability", pack.Name)
		}
		wantWarnings(t, mustLoad(t, agent+"    grant: ["+strings.Join(names, ", ")+"]").Warnings)
	}
}

func TestUserWarningsCompareGrantsWithWhatTheSiteSays(t *testing.T) {
	c := mustLoad(t, agent+`    grant:
      - acme_send
      - edit_users
      - edit_books
      - acme_sned
    grant_with_approval: [publish_posts]
    deny: [manage_options]
`)
	wantWarnings(t, c.UserWarnings("blog", "bot", map[string]bool{"acme_send": true, "publish_posts": false}, []string{"edit_books"}),
		`13 lacks "edit_users", so`, `14 lacks "edit_books", so`, `15 did you mean "acme_send"?`, `16 lacks "publish_posts", so`)
	wantWarnings(t, c.UserWarnings("blog", "other", nil, nil))
	wantWarnings(t, c.UserWarnings("shop", "bot", nil, nil))
}
