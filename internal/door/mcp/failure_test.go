package mcp_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

// brittle is a policy with a bug.
type brittle struct{}

func (brittle) Offer(principal.Principal, ceilingmap.Tool) bool { return true }

func (brittle) Permit(_ principal.Principal, p enforce.Proposal) error {
	if p.Call.Params.Has("excerpt") {
		panic("a bug in the policy")
	}
	return nil
}

func TestAPanicEndsOnlyItsOwnCall(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: writer, Policy: brittle{}})
	agent := g.Agent(t, "writer")
	reply := post(t, agent, toolCall("post-update", `{"id":{own_draft_post},"excerpt":"x"}`))
	if !strings.Contains(reply.Text("error.message"), "may have happened") || !strings.Contains(g.Log(), "a bug in the policy") {
		t.Errorf("got %v, and logged %s", reply, g.Log())
	}
	if records := recordsOf(t, agent); len(records) != 1 || records[0].Phase != audit.Unknown {
		t.Errorf("recorded %+v", records)
	}
	mcptest.Connect(t, agent).Allowed(t, "post-update", `{"id":{own_draft_post},"title":"x"}`) // so its lock is free
}

func TestAnErrorSaysWhenTheWriteMayHaveHappened(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, `foreach ([409, 500] as $status) {
		$add("x/fails-$status", ['meta' => ['show_in_rest' => true], 'execute_callback' => fn(): WP_Error => new WP_Error('half_way', '', ['status' => $status])]);
	}`)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	says(t, client.Call(t, "x-fails-500", `{}`), "may have happened")
	says(t, client.Call(t, "x-fails-409", `{}`), "will not help", "may have been saved")
	if refused := client.Call(t, "term-create", `{"name":"Uncategorized"}`); !refused.IsError || strings.Contains(refused.Said, "may have") {
		t.Errorf("a write that WordPress refused outright got %v", refused)
	}
}

func TestAServerErrorFromBeforeTheSaveIsKnownToHaveChangedNothing(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: "thrifty: {user: administrator, auth_source: user, budgets: [{limit: 1, per: 1h}]}"})
	agent := g.Agent(t, "thrifty")
	media := strings.TrimSpace(string(g.Site.PHP(t, `echo wp_insert_attachment(['post_title' => 'a']);`, nil)))
	before := g.Site.Fingerprint(t)
	upload := toolCall("media-upload", `{"filename":"a.exe","data":"AAAA"}`)
	byTool := post(t, agent, upload, "Idempotency-Key", "k")
	for name, reply := range map[string]gatewaytest.Reply{
		"the tool":      byTool,
		"a raw upload":  agent.Do(t, "POST", "/wp-json/wp/v2/media", "AAAA", "Content-Type", "application/octet-stream", "Content-Disposition", `attachment; filename="a.exe"`),
		"a blank name":  agent.Do(t, "POST", "/wp-json/wp/v2/tags", `{"name":" "}`),
		"media's trash": agent.Do(t, "DELETE", "/wp-json/wp/v2/media/"+media, ""),
	} {
		records := g.Records(t, reply)
		if last := records[len(records)-1]; last.Status < 500 || last.Phase != audit.Error || strings.Contains(string(reply.Body), "may have") {
			t.Errorf("%s got %v, recorded as %+v", name, reply, last)
		}
	}
	for _, reply := range []gatewaytest.Reply{byTool, post(t, agent, upload, "Idempotency-Key", "k")} {
		if text := reply.Text("result.content.0.text"); !strings.Contains(text, "not allowed to upload") || !strings.Contains(text, "Nothing was changed") {
			t.Errorf("the tool said %q", text)
		}
	}
	if g.Site.Fingerprint(t) != before {
		t.Error("the database changed")
	}
	agent.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"the budget is whole"}`)
}

func TestACoreErrorThatAPluginPassesOnAfterTheSaveIsNoProofThatNothingChanged(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: "thrifty: {user: administrator, auth_source: user, budgets: [{limit: 3, per: 1h}]}"})
	g.Site.Plugin(t, "fields", `add_action('rest_api_init', function (): void {
		register_rest_field('post', 'new_tag', ['update_callback' => fn(string $name): mixed => wp_insert_term($name, 'post_tag')]);
		register_rest_field(['post', 'tag'], 'picture', ['update_callback' => fn(): WP_Error => new WP_Error('rest_upload_sideload_error', '', ['status' => 500])]);
	});`)
	agent := g.Agent(t, "thrifty")
	for _, row := range []struct{ route, body string }{
		{"posts", `{"title":"saved","new_tag":" "}`},
		{"posts", `{"title":"saved","picture":"a"}`},
		{"tags", `{"name":"saved","picture":"a"}`},
	} {
		before := g.Site.Fingerprint(t)
		reply := agent.Do(t, "POST", "/wp-json/wp/v2/"+row.route, row.body)
		if records := g.Records(t, reply); reply.Status != 500 || g.Site.Fingerprint(t) == before || records[len(records)-1].Phase != audit.Unknown {
			t.Errorf("%s got %v, recorded as %s", row.body, reply, records[len(records)-1].Phase)
		}
	}
	if changes := post(t, agent, toolCall("ops-recent_changes", `{}`)); strings.Count(changes.Text("result.content.0.text"), `"unknown"`) != 3 {
		t.Errorf("the journal has %v", changes)
	}
	if reply := agent.Do(t, "POST", "/wp-json/wp/v2/posts", `{"title":"one too many"}`); reply.Reason() != enforce.BudgetExhausted {
		t.Errorf("a fourth write got %d %s", reply.Status, reply.Reason())
	}
}
