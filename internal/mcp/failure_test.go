package mcp_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/gatewaytest"
	"wp-agent-gateway/internal/mcptest"
	"wp-agent-gateway/principal"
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
