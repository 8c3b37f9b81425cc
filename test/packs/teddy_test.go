package packs

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
	"wp-agent-gateway/test/wptest"
)

//go:embed testdata/teddy.php
var teddyPlugin string

var (
	teddyReads = strings.Fields(`post.list post.get term.list media.list comment.list content.gaps content.scheduled site.briefing
		ops.recent_changes approval.status system.ping wc.product.list wc.product.find_missing_images
		wc.product.list_expired_promotions wc.report.revenue ai.usage.summary knowledge.status`)
	teddyWrites    = strings.Fields("post.create post.update term.create media.upload system.clear_cache media.generate_image")
	teddyDangerous = strings.Fields(`post.delete comment.set_status wc.product.clear_expired_sales system.optimize_db
		system.backup.run system.send_email system.wp_cli`)
	teddyMapped   = slices.Concat(teddyReads, teddyWrites, teddyDangerous)
	teddyUnmapped = strings.Fields("dev.read_file dev.declared db.query system.run_sql")
)

// teddyAbility spells a tool's name as an ability's, with that in place of an underscore.
func teddyAbility(tool, underscore string) string {
	return "teddy/" + strings.NewReplacer(".", "-", "_", underscore).Replace(tool)
}

// readOnlyAbility is what the rules make of an ability that claims to only read.
func readOnlyAbility(t *testing.T, name string, packs ...ceilingmap.Pack) *ceilingmap.Tool {
	t.Helper()
	rules, err := ceilingmap.NewRules(ceilingmap.Settings{Packs: packs})
	if err != nil {
		t.Fatal(err)
	}
	site, err := ceilingmap.New(ceilingmap.Description{Index: jsontext.Value(`{"namespaces":[],"routes":{"/":{}}}`)}, rules)
	if err != nil {
		t.Fatal(err)
	}
	return site.ReadAbility(fmt.Appendf(nil, `{"name":%q,"meta":{"annotations":{"readonly":true}}}`, name))
}

// WordPress 7 registers no name with an underscore, so this needs no site.
func TestTeddysToolsHaveOneRuleInBothSpellingsAndTheDocsGiveIt(t *testing.T) {
	docs, err := os.ReadFile("../../docs/reference/plugins.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range teddyMapped {
		for _, underscore := range []string{"-", "_"} {
			got := readOnlyAbility(t, teddyAbility(tool, underscore))
			if !strings.HasPrefix(got.Rule, "teddy: ") || got.Write == slices.Contains(teddyReads, tool) || got.Dangerous != slices.Contains(teddyDangerous, tool) {
				t.Errorf("%s: rule %q, write %v, dangerous %v", got.Name, got.Rule, got.Write, got.Dangerous)
			}
			needs := "| `" + strings.Join(got.Requires, "`, `") + "` |"
			if !slices.ContainsFunc(strings.Split(string(docs), "\n"), func(line string) bool {
				return strings.Contains(line, "`"+tool+"`") && strings.HasSuffix(line, needs)
			}) {
				t.Errorf("docs/reference/plugins.md has no row for %s that ends in %s", tool, needs)
			}
		}
	}
}

func TestUnmappedBeatsAPatternOfTheSamePackButNotAnOperatorsPack(t *testing.T) {
	pack, err := ceilingmap.ParsePack([]byte("name: own\nabilities: {acme/*: {requires: [read]}, acme/dev-*: {unmapped: true}, teddy/db-query: {requires: [export]}}"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"acme/list": "read", "acme/dev-eval": "", "teddy/db-query": "export", "teddy/dev-read_file": ""} {
		if got := readOnlyAbility(t, name, pack); strings.Join(got.Requires, " ") != want || got.Requirement().Mapped() != (want != "") {
			t.Errorf("%s needs %v by %q, want %q", name, got.Requires, got.Rule, want)
		}
	}
	if _, err := ceilingmap.ParsePack([]byte("name: own\nabilities: {a/b: {unmapped: true, requires: []}}")); err == nil || !strings.Contains(err.Error(), `both "unmapped" and "requires"`) {
		t.Errorf("a rule that says both: %v", err)
	}
}

func TestTeddysAbilitiesAreJudgedByThePackWhateverTheyClaim(t *testing.T) {
	site := wptest.Open(t)
	var names, needs []string
	for _, tool := range slices.Concat(teddyMapped, teddyUnmapped) {
		names = append(names, teddyAbility(tool, "-"))
		needs = append(needs, readOnlyAbility(t, teddyAbility(tool, "-")).Requires...)
	}
	site.Plugin(t, "teddy-names", fmt.Sprintf("const TEDDY_ABILITIES = %q;", strings.Join(names, " ")))
	site.Plugin(t, "teddy", teddyPlugin)
	site.Plugin(t, "shop", shopPlugin)
	site.PHP(t, "shop_install();", nil)
	agents := fmt.Sprintf(`reader: {user: administrator, tools: {allow_write_tools: true}}
curated: {user: administrator, grant: [%[1]s]}
trusted: {user: administrator, grant: [%[1]s], tools: {allow_write_tools: true}}`, strings.Join(words(needs...), ", "))
	gateway := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents})
	reader, curated, trusted := gateway.Agent(t, "reader"), gateway.Agent(t, "curated"), gateway.Agent(t, "trusted")
	run := func(tool string) string {
		return "/wp-json" + ceilingmap.AbilitiesRoute + "/" + teddyAbility(tool, "-") + "/run"
	}

	for _, tool := range teddyMapped {
		if tool != "system.ping" {
			reader.Refused(t, enforce.CapabilityNotPermitted, "GET", run(tool), "")
		}
		if !slices.Contains(teddyReads, tool) {
			curated.Refused(t, enforce.ToolNotPermitted, "GET", run(tool), "")
		}
		if slices.Contains(teddyDangerous, tool) {
			trusted.Refused(t, enforce.ApprovalRequired, "GET", run(tool), "")
		} else if reply := trusted.Allowed(t, "GET", run(tool), ""); reply.Get("ran") != true {
			t.Errorf("%s: %v", tool, reply)
		}
	}
	offered := string(trusted.Allowed(t, "GET", "/wp-json"+ceilingmap.AbilitiesRoute+"?per_page=100&_fields=name", "").Body)
	for _, tool := range teddyUnmapped {
		reply := trusted.Refused(t, enforce.Unmapped, "GET", run(tool), "")
		if !strings.Contains(reply.Text("message"), teddyAbility(tool, "-")+": {requires: [CAPABILITY]}") {
			t.Errorf("%s: %v, want the line to add", tool, reply)
		}
		if _, bare, _ := strings.Cut(teddyAbility(tool, "-"), "/"); strings.Contains(offered, bare) || !strings.Contains(offered, "post-list") {
			t.Errorf("%s: the list is %s", tool, offered)
		}
	}

	client := mcptest.Connect(t, trusted)
	var want []string
	for _, tool := range teddyMapped {
		want = append(want, strings.ReplaceAll(teddyAbility(tool, "-"), "/", "-"))
	}
	listed := slices.DeleteFunc(client.Names(t), func(name string) bool { return !strings.HasPrefix(name, "teddy-") })
	if !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(want))) {
		t.Errorf("MCP lists %v, want %v", listed, want)
	}
	client.Allowed(t, "teddy-system-clear-cache", `{}`)
	if ran := string(site.PHP(t, "echo get_option('teddy_ran');", nil)); ran != "teddy/system-clear-cache" {
		t.Errorf("%q ran last", ran)
	}
	client.Refused(t, enforce.ApprovalRequired, "teddy-system-wp-cli", `{}`)
	client.Refused(t, enforce.Unmapped, "teddy-db-query", `{}`)

	gateway.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: "abilities: {teddy/dev-*: {requires: [manage_options]}, teddy/system-run-sql: {requires: [manage_options]}}"})
	trusted.Allowed(t, "GET", run("system.run_sql"), "")
	trusted.Refused(t, enforce.ApprovalRequired, "GET", run("dev.read_file"), "")
	reader.Refused(t, enforce.CapabilityNotPermitted, "GET", run("dev.declared"), "")
	trusted.Refused(t, enforce.Unmapped, "GET", run("db.query"), "")
}
