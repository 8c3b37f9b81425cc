package packs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

const (
	stats, purge = "/wp-json/lab/v1/stats", "/wp-json/lab/v1/purge"

	labPack = `name: lab
routes:
  - {match: "GET /lab/v1/stats", requires: [manage_options]}
  - {match: "GET /lab/v1/stats", when: users, requires: [list_users]}
  - {match: "GET /lab/v1/purge", requires: [manage_options], write: true, dangerous: true}
  - {match: "POST /wp/v2/posts", requires: []}
abilities:
  lab/undeclared-write: {requires: [publish_posts]}
`
	labAgents = `reader: {user: administrator, tools: {allow_write_tools: true}}
manager: {user: administrator, grant: [manage_options, edit_posts, publish_posts], tools: {allow_write_tools: true}}`
)

func writePack(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// addPack gives a gateway a pack beside its configuration, and returns the pack's path.
func addPack(t *testing.T, gateway *gatewaytest.Gateway, text string) string {
	t.Helper()
	path := filepath.Join(filepath.Dir(gateway.ConfigPath), "lab.yaml")
	writePack(t, path, text)
	gateway.Reconfigure(t, gatewaytest.Config{Agents: labAgents, Site: "rule_packs: [lab.yaml]"})
	return path
}

func TestAnOperatorsPackMapsRoutesAndAbilitiesAndLoosensNothing(t *testing.T) {
	gateway := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: labAgents})
	reader, manager := gateway.Agent(t, "reader"), gateway.Agent(t, "manager")
	const ability, input = "/wp-json/wp-abilities/v1/abilities/lab/undeclared-write/run", `{"input":{"title":"A"}}`
	manager.Refused(t, enforce.Unmapped, "GET", stats, "")
	manager.Refused(t, enforce.Unmapped, "POST", ability, input)

	addPack(t, gateway, labPack)

	manager.Allowed(t, "GET", stats, "")
	manager.Allowed(t, "POST", ability, input)
	manager.Refused(t, enforce.CapabilityNotPermitted, "GET", stats+"?users=1", "")
	manager.Refused(t, enforce.ApprovalRequired, "GET", purge, "")
	reader.Refused(t, enforce.CapabilityNotPermitted, "GET", stats, "")
	reader.Refused(t, enforce.CapabilityNotPermitted, "POST", ability, input)
	reader.Refused(t, enforce.CapabilityNotPermitted, "POST", "/wp-json/wp/v2/posts", `{"title":"A"}`)
}

func TestARuleCanTakeAnyOneOfSeveralCapabilities(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "notes", `add_action('init', fn() => register_post_meta('post', 'mood', ['show_in_rest' => true, 'single' => true]));
		add_action('rest_api_init', fn() => register_rest_field('post', 'note', ['get_callback' => fn() => 'The note', 'update_callback' => fn() => true]));`)
	const (
		agents = `person: {user: administrator, auth_source: user}
careful: {user: administrator, grant: [edit_posts], grant_with_approval: [export]}
free: {user: administrator, grant: [edit_posts, import], grant_with_approval: [export]}`
		rules = `routes: [{match: "GET /lab/v1/stats", requires: [edit_posts], requires_any: [export, import]}]
abilities: {lab/undeclared-write: {requires_any: [export, import]}}
fields: {note: {requires_any: [export, import]}}
meta: {mood: {requires_any: [export, import]}}`
		draft = "/wp-json/wp/v2/posts/{own_draft_post}"
	)
	calls := [][3]string{
		{"GET", stats, ""},
		{"POST", "/wp-json/wp-abilities/v1/abilities/lab/undeclared-write/run", `{"input":{"title":"A"}}`},
		{"POST", draft, `{"note":"A"}`},
		{"POST", draft, `{"meta":{"mood":"A"}}`},
	}
	gateway := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents})
	writePack(t, filepath.Join(filepath.Dir(gateway.ConfigPath), "lab.yaml"), "name: lab\n"+rules)
	for place, keys := range map[string]string{"in the configuration": rules, "in a pack": "rule_packs: [lab.yaml]"} {
		t.Run(place, func(t *testing.T) {
			gateway.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: keys})
			neither := gateway.Agent(t, "person", "edit_posts")
			for _, c := range calls {
				if reply := neither.Refused(t, enforce.CapabilityNotPermitted, c[0], c[1], c[2]); !strings.Contains(reply.Text("message"), "export, import") {
					t.Errorf("the refusal does not name the alternatives: %v", reply)
				}
			}
			neither.Allowed(t, "GET", draft, "").WantFields(t, map[string]string{"note": ""})
			for _, capability := range []string{"export", "import"} {
				agent := gateway.Agent(t, "person", "edit_posts", capability)
				for _, c := range calls {
					agent.Allowed(t, c[0], c[1], c[2])
				}
				agent.Allowed(t, "GET", draft, "").WantFields(t, map[string]string{"note": "The note"})
			}
			gateway.Agent(t, "person", "export", "import").Refused(t, enforce.CapabilityNotPermitted, "GET", stats, "")
			gateway.Agent(t, "careful").Refused(t, enforce.ApprovalRequired, "GET", stats, "")
			gateway.Agent(t, "free").Allowed(t, "GET", stats, "")
		})
	}
}

func TestARuleForAFieldOrAnAbilityCanDependOnAnEmptyValue(t *testing.T) {
	gateway := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: labAgents})
	addPack(t, gateway, `name: lab
abilities: {lab/undeclared-write: {requires: []}}
fields: {acme: {requires: []}}
routes:
  - {match: "* /wp-abilities/v1/abilities/lab/undeclared-write/run", when_sent: [input.api_key], requires: [export]}
  - {match: "POST /wp/v2/{rest...}", when_sent: [acme.owner], requires: [export]}`)
	manager := gateway.Agent(t, "manager")
	const ability, posts = "/wp-json/wp-abilities/v1/abilities/lab/undeclared-write/run", "/wp-json/wp/v2/posts"
	manager.Allowed(t, "POST", ability, `{"input":{"title":"A"}}`)
	manager.Allowed(t, "POST", posts, `{"title":"A","acme":{"colour":0}}`)
	for _, empty := range []string{`""`, `0`, `[]`, `null`} {
		manager.Refused(t, enforce.CapabilityNotPermitted, "POST", ability, `{"input":{"title":"A","api_key":`+empty+`}}`)
		manager.Refused(t, enforce.CapabilityNotPermitted, "POST", posts, `{"title":"A","acme":{"owner":`+empty+`}}`)
	}
}

func TestAPackSavedOnWindowsWorks(t *testing.T) {
	gateway := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: labAgents})
	addPack(t, gateway, "\ufeff"+strings.ReplaceAll(labPack, "\n", "\r\n"))
	gateway.Agent(t, "manager").Allowed(t, "GET", stats, "")
}

func TestABrokenPackIsNamedAndTheOldRulesStay(t *testing.T) {
	gateway := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: labAgents})
	path := addPack(t, gateway, labPack)
	reader, manager := gateway.Agent(t, "reader"), gateway.Agent(t, "manager")
	reloadFails := func(t *testing.T, place, cause string) {
		if err := gateway.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), place) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q and %q", err, place, cause)
		}
		manager.Allowed(t, "GET", stats, "")
		reader.Refused(t, enforce.CapabilityNotPermitted, "GET", stats, "")
	}
	const routes = "name: lab\nroutes:\n"
	for _, c := range []struct{ name, text, cause string }{
		{"empty", "", "the file is empty"},
		{"no name", "routes: []", `no "name"`},
		{"a tab", routes + "\t- match: GET /lab/v1/stats", "cannot start any token"},
		{"a misspelt key", routes + `- {match: "GET /lab/v1/stats", require: []}`, "line 3: field require not found"},
		{"a repeated key", routes + `- {match: "GET /lab/v1/stats", requires: [read], requires: []}`, `"requires" already defined`},
		{"a word for a list", routes + `- {match: "GET /lab/v1/stats", requires: read}`, "line 3"},
		{"no requires", routes + `- {match: "GET /lab/v1/stats"}`, "write [] for a public route"},
		{"no method", routes + `- {match: "/lab/v1/stats", requires: []}`, "not a method and a route"},
		{"the API's prefix", routes + `- {match: "GET /wp-json/lab/v1/stats", requires: []}`, "leave that out"},
		{"a regular expression", routes + `- {match: 'GET /lab/v1/(?P<id>\d+)', requires: []}`, "use {name}"},
		{"a meta key without requires", "name: lab\nmeta: {_price: {}}", `"_price" has no "requires"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			writePack(t, path, c.text)
			reloadFails(t, "lab.yaml is not a rule pack", c.cause)
		})
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	reloadFails(t, "sites.blog.rule_packs: cannot read the rule pack", "no such file")
}
