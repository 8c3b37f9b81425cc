package mcp_test

import (
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAnObservedToolIsRecordedWithTheReasonThatWouldRefuseIt(t *testing.T) {
	const settings = "user: administrator, tools: {deny: [ops.recent_changes, system.ping]}"
	g := start(t, gatewaytest.Config{Agents: "enforced: {" + settings + "}\nobserved: {mode: observe, " + settings + "}"})
	for _, row := range []struct {
		tool, arguments string
		reason          enforce.Reason
	}{
		{"ops-recent_changes", `{}`, enforce.ToolNotPermitted}, // makes no call
		{"system-ping", `{}`, enforce.ToolNotPermitted},
		{"content-scheduled", `{}`, enforce.CapabilityNotPermitted},
		{"post-list", `{}`, ""},
	} {
		for agent, observes := range map[string]bool{"enforced": false, "observed": true} {
			records := g.Records(t, post(t, g.Agent(t, agent), toolCall(row.tool, row.arguments)))
			refusable := row.reason != ""
			if r := records[0]; len(records) != 1 || r.Reason != string(row.reason) || r.Observed != (observes && refusable) ||
				(r.Decision == audit.Deny) != (!observes && refusable) || (r.Detail != "") != refusable {
				t.Errorf("%s of %s is recorded as %+v", row.tool, agent, records)
			}
		}
	}
}
