package proxy_test

import (
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// SECURITY.md gives this example.
func TestOnlyTheCeilingStopsARESTDelete(t *testing.T) {
	g := gatewaytest.Start(t, wptest.Open(t), gatewaytest.Config{Agents: `
hidden: {user: administrator, grant: [edit_posts, delete_posts], tools: {deny: [post.delete]}}
unattended: {user: administrator, grant: [edit_posts, delete_posts], tools: {deny: [post.delete]}, unattended: ["DELETE /wp/v2/posts/{id}"]}
bounded: {user: administrator, grant: [edit_posts]}`})
	const draft = "/wp-json/wp/v2/posts/{own_draft_post}"
	g.Agent(t, "bounded").Refused(t, enforce.CapabilityNotPermitted, "DELETE", draft, "")
	g.Agent(t, "hidden").Refused(t, enforce.ApprovalRequired, "DELETE", draft, "")
	if reply := g.Agent(t, "unattended").Allowed(t, "DELETE", draft, ""); reply.Text("status") != "trash" {
		t.Errorf("got %s", reply)
	}
}
