package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAnAbilityNeedsTheCapabilityOfItsFirstSource(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent + "writer: {user: administrator, grant: [publish_posts], tools: {allow_write_tools: true}}",
		Site: "abilities: {lab/publish-post: {requires: [publish_posts]}, lab/delete-post: {requires: [delete_posts]}, x/mapped: {requires: [import]}}"})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$add('x/mapped', ['required_capability' => 'read']);
		$add('x/padded', ['required_capability' => ' export ']);
		$add('x/listed', ['required_capability' => ['export']]);
		$add('x/blank', ['required_capability' => ' '] + $writes);`))
	const input = ` {"input":{"title":"new"}}`
	reader := g.Agent(t, "person", "read")
	for request, capability := range map[string]string{
		"POST " + runURL("lab/publish-post") + input:                          "publish_posts",
		"POST " + runURL("lab/draft-post") + input:                            "edit_posts",
		"DELETE " + runURL("lab/delete-post") + "?input[id]={own_draft_post}": "delete_posts",
		"GET " + runURL("x/mapped"):                                           "import",
		"GET " + runURL("x/padded"):                                           "export",
		"GET " + runURL("core/get-site-info"):                                 "manage_options",
		"GET " + runURL("core/get-environment-info"):                          "manage_options",
		"GET " + abilitiesURL + "/x/padded":                                   "export",
	} {
		expect(t, reader, lacks, request).WantFields(t, map[string]string{"data.required_capability": capability})
		expect(t, g.Agent(t, "person", capability), passes, request)
	}
	if left := g.Site.Rows(t, g.Site.Expand("SELECT post_status FROM wp_posts WHERE post_title = 'new' OR ID = {own_draft_post} ORDER BY 1")); fmt.Sprint(left) != "[[draft] [publish]]" {
		t.Errorf("the abilities left %v", left)
	}
	for _, name := range []string{"lab/count-posts", "core/get-user-info"} {
		expect(t, reader, passes, "GET "+runURL(name))
	}
	expect(t, reader, enforce.Unmapped, "GET "+runURL("x/listed"))
	for _, name := range []string{"lab/undeclared-write", "x/blank"} {
		reply := expect(t, g.Agent(t, "writer"), enforce.Unmapped, "POST "+runURL(name)+input)
		if !strings.Contains(reply.Text("message"), name+": {requires:") {
			t.Errorf("the line to add is not in %v", reply)
		}
	}
}

func TestTheWriteGateHidesAndRefusesTheSameTools(t *testing.T) {
	const all = "declared filed mutating plain reads write"
	rows := []struct{ settings, offered string }{
		{"", "declared reads"},
		{"tools: {allow: [x/plain]}", "declared plain reads"},
		{"tools: {allow_categories: [reports]}", "declared filed reads"},
		{"tools: {only: [x/write]}", "declared write"},
		{"tools: {only: [], mandatory: [x/mutating], mandatory_categories: [reports]}", "declared filed mutating"},
		{"tools: {allow_write_tools: true}", all},
		{"tools: {allow_write_tools: true, mandatory: [x/plain], deny: [x/plain, x/declared]}", "filed mutating reads write"},
		{"auth_source: user", all},
	}
	var agents strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&agents, "agent%d: {user: administrator, %s}\n", i, row.settings)
	}
	g := startWith(t, gatewaytest.Config{Agents: agents.String(), Site: "write_categories: [reports]\nabilities: {x/*: {requires: [read]}}"})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$add('x/declared', ['mandatory' => true, 'write' => true]);
		$add('x/filed', category: 'reports');
		$add('x/mutating', ['mutating' => true]);
		$add('x/plain', $writes);
		$add('x/reads', category: 'publishing');
		$add('x/write', ['write' => true]);`))
	for i, row := range rows {
		agent := g.Agent(t, fmt.Sprint("agent", i))
		listed := column(expect(t, agent, passes, "GET "+abilitiesURL), "name")
		for name := range strings.FieldsSeq(all) {
			request, reason := "GET "+runURL("x/"+name), passes
			if name == "plain" {
				request = "POST " + runURL("x/plain")
			}
			if !strings.Contains(row.offered, name) {
				reason = enforce.ToolNotPermitted
			}
			if expect(t, agent, reason, request); strings.Contains(listed, "x/"+name) != (reason == passes) {
				t.Errorf("%s: the list is %s, want %s", row.settings, listed, row.offered)
			}
		}
	}
	expect(t, g.Agent(t, "agent0"), enforce.ToolNotPermitted, "GET "+abilitiesURL+"/x/plain")
}

func TestTheCuratedListPagesAsIfTheHiddenToolsDidNotExist(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: `reader: {user: administrator, tools: {only: ["x/*"]}}`})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`foreach (range(1, 230) as $i) { $add("x/n$i", ['required_capability' => $i % 2 ? 'export' : 'read']); }`))
	reader := g.Agent(t, "reader")
	var got, want []string
	for i := 2; i <= 230; i += 2 {
		want = append(want, fmt.Sprint("x/n", i))
	}
	for next := abilitiesURL + "?per_page=50&_fields=name"; next != "" && len(got) < 4; {
		reply := expect(t, reader, passes, "GET "+next)
		if total := reply.Header.Get("X-WP-Total") + "/" + reply.Header.Get("X-WP-TotalPages"); total != "115/3" || reply.Get("0.label") != nil {
			t.Errorf("totals of %s, want 115/3, with %v", total, reply)
		}
		got, next = append(got, column(reply, "name")), ""
		if before, _, ok := strings.Cut(reply.Header.Get("Link"), `>; rel="next"`); ok {
			next = strings.TrimPrefix(before[strings.LastIndexByte(before, '<')+1:], g.URL)
		}
	}
	if len(got) != 3 || strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("the pages hold %q", got)
	}
	expect(t, reader, lacks, "GET "+runURL("x/n229"))
	expect(t, reader, enforce.InvalidInput, "GET "+abilitiesURL+"?per_page=101")
}

func TestANewAbilityIsPickedUpWithoutARestart(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent})
	drafter := g.Agent(t, "drafter")
	expect(t, drafter, enforce.Unmapped, "GET "+runURL("x/new"))
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$add('x/new', ['required_capability' => 'read']); $add('x/guarded', ['required_capability' => 'export']);`))
	expect(t, drafter, passes, "GET "+runURL("x/new"))
	expect(t, drafter, lacks, "GET "+runURL("x/guarded"))
	if listed := column(expect(t, drafter, passes, "GET "+abilitiesURL), "name"); !strings.Contains(listed, "x/new") || strings.Contains(listed, "x/guarded") {
		t.Errorf("the list is %s", listed)
	}
}

func TestAnAbilityGetsTheSameInputByEveryMethod(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$typed = fn(string|array $type): array => ['type' => $type];
		$schema = ['type' => 'object', 'properties' => [
			'n' => $typed('integer'), 'f' => $typed('number'), 'b' => $typed('boolean'), 's' => $typed('string'),
			'o' => $typed('object'), 'maybe' => $typed(['integer', 'null']), 'l' => $typed('array') + ['items' => $typed('integer')],
		]];
		$add('x/get', [], $schema);
		$add('x/post', $writes, $schema);
		$add('x/delete', ['annotations' => ['destructive' => true, 'idempotent' => true]], $schema);`))
	person := g.Agent(t, "person")
	compare := func(input string, methods ...string) {
		body := `{"input":` + input + `}`
		direct := gatewaytest.Reply(g.Site.Direct(t, "administrator", "POST", runURL("x/post"), body))
		for _, method := range methods {
			reply := person.Allowed(t, method, runURL("x/"+strings.ToLower(method)), body)
			reply.WantFields(t, map[string]string{"output": direct.Text("output")})
		}
	}
	for _, input := range []string{`{}`, `{"n":9007199254740993,"f":1.5,"b":false,"s":"0 &é\\\"","maybe":3}`, `{"b":true,"s":"","o":{},"l":[]}`, `{"l":[1,2],"o":{"a b.c":["x"]}}`} {
		compare(input, "GET", "POST", "DELETE")
	}
	for _, input := range []string{`{"maybe":null}`, `{"o":{"untyped":1}}`, `{"o":{"empty":[]}}`} {
		compare(input, "POST")
		person.Refused(t, enforce.InvalidInput, "GET", runURL("x/get"), `{"input":`+input+`}`)
	}
}
