package adapter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/test/gatewaytest"
)

func TestARuleThatMarksAServerDangerousHoldsEveryRun(t *testing.T) {
	g := start(t, siteRules+`routes: [{match: "POST /acme/v1/*", requires: [read], dangerous: true}]`)
	s := open(t, g, "drafter", customURL)
	s.expect(t, passes, request("tools/list", `{}`))
	s.expect(t, enforce.ApprovalRequired, toolCall("lab-draft-post", `{"title":"a"}`))
	open(t, g, "drafter", defaultURL).expect(t, passes, execute("lab/draft-post", `{"title":"a"}`))
}

func TestTheTextFalseDoesNotEvadeAConditionalRule(t *testing.T) {
	pack := filepath.Join(t.TempDir(), "pack.yaml")
	const rule = `{name: own, routes: [{match: "POST /wp-abilities/v1/abilities/lab/announce/run", when: input.loud, requires: [publish_posts]}]}`
	if err := os.WriteFile(pack, []byte(rule), 0o600); err != nil {
		t.Fatal(err)
	}
	g := start(t, fmt.Sprintf("rule_packs: [%q]", pack))
	// The adapter, unlike REST, would hand the ability the text as it came, and PHP would take that for true.
	person := open(t, g, "person", defaultURL)
	for _, loud := range []string{`"false"`, `"FALSE"`} {
		detail(person.expect(t, enforce.InvalidInput, execute("lab/announce", `{"loud":`+loud+`}`))).WantFields(t, map[string]string{"data.field": "input.loud"})
	}
	person.expect(t, passes, execute("lab/announce", `{"loud":"true"}`)).WantFields(t, map[string]string{"result.structuredContent.data.loud": "true"})

	s := open(t, g, "drafter", defaultURL)
	for _, loud := range []string{`true`, `"false"`, `"FALSE"`} {
		s.expect(t, enforce.CapabilityNotPermitted, execute("lab/announce", `{"loud":`+loud+`}`))
		s.Refused(t, enforce.CapabilityNotPermitted, "POST", runURL("lab/announce"), `{"input":{"loud":`+loud+`}}`)
	}
	for _, loud := range []string{`false`, `0`, `"0"`} {
		s.expect(t, passes, execute("lab/announce", `{"loud":`+loud+`}`)).WantFields(t, map[string]string{"result.structuredContent.data.loud": "false"})
	}
}

func TestAHiddenAbilityGetsNoBenefitOfTheDoubt(t *testing.T) {
	g := start(t, "abilities: {lab/hidden: {write: false}}")
	// Its own required_capability cannot be read.
	open(t, g, "reader", defaultURL).expect(t, enforce.Unmapped, execute("lab/hidden", `{}`))

	// Nor can its annotations, and observe mode waives no hold.
	g.Reconfigure(t, gatewaytest.Config{Agents: "observed: {user: administrator, mode: observe}"})
	s := open(t, g, "observed", defaultURL)
	s.expect(t, enforce.ApprovalRequired, execute("lab/hidden", `{}`))
	s.expect(t, passes, toolCall("mcp-adapter-get-ability-info", `{"ability_name":"lab/hidden"}`))
}

func TestSurplusBindsTheAdaptersDoorToo(t *testing.T) {
	g := start(t, "abilities: {lab/count-posts: {requires: []}}")
	drafter := open(t, g, "drafter", defaultURL)
	drafter.expect(t, enforce.CapabilityNotPermitted, execute("lab/draft-post", `{"title":"<script>"}`))
	// The adapter serves no visitor.
	drafter.expect(t, enforce.Unmapped, execute("lab/count-posts", `{}`))
	open(t, g, "person", defaultURL).expect(t, passes, execute("lab/count-posts", `{}`))
}

func TestAListOfResourcesHoldsNoneOfTheirContent(t *testing.T) {
	g := startRelease(t, "0.4", siteRules)
	list := request("resources/list", `{}`)
	direct := g.Site.Direct(t, "administrator", "POST", defaultURL, hello).Header.Get(adapter.SessionHeader)
	if sent := g.Site.Direct(t, "administrator", "POST", defaultURL, list, adapter.SessionHeader, direct); !strings.Contains(string(sent.Body), "Its content") {
		t.Fatalf("the site's own list is %s", sent.Body)
	}
	if reply := open(t, g, "reader", defaultURL).expect(t, passes, list); strings.Contains(string(reply.Body), "Its content") || reply.Text("result.resources.0.name") == "" {
		t.Errorf("got %v", reply)
	}
}

func TestANewAbilityMeetsTheRulesForItsOwnMethod(t *testing.T) {
	g := start(t, `routes: [{match: "GET /wp-abilities/v1/abilities/lab/new/run", requires: [manage_options]}]`)
	s := open(t, g, "reader", defaultURL)
	g.Site.Plugin(t, "new", `add_action('wp_abilities_api_init', fn() => wp_register_ability('lab/new', [
		'label' => 'New', 'description' => 'New.', 'category' => 'tools', 'permission_callback' => '__return_true', 'execute_callback' => '__return_true',
		'meta' => ['show_in_rest' => true, 'mcp' => ['public' => true], 'annotations' => ['readonly' => true]],
	]));`)
	s.Refused(t, enforce.CapabilityNotPermitted, "GET", runURL("lab/new"), "")
	s.expect(t, enforce.CapabilityNotPermitted, execute("lab/new", `{}`))
}
