package people_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func (r rig) connectable(by operator.Actor) string {
	r.t.Helper()
	agents, err := r.Operator().Connectable(r.t.Context(), by)
	testkit.Must(r.t, err)
	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return strings.Join(names, " ")
}

func TestAPersonHandsOverOnlyWhatTheyCouldDo(t *testing.T) {
	r := start(t, wptest.Open(t), gatewaytest.Config{Agents: `closed: {user: subscriber}
reader: {user: subscriber, role: subscriber, connect: true}
drafter: {user: contributor, role: contributor, connect: true}
asking: {user: administrator, grant: [edit_posts], grant_with_approval: [manage_options], connect: true}
borrower: {user: editor, connect: true}
observed: {user: administrator, grant: [edit_posts], mode: observe, connect: true}
open: {user: administrator, auth_source: user, deny: [manage_options], connect: true}
self: {user: author, auth_source: user, connect: true}`})
	// Those whose own account an agent uses need no right over others' posts or profiles.
	for role, want := range map[string]string{
		"author": "borrower reader self", "editor": "borrower drafter reader",
		"administrator": "asking borrower drafter observed open reader self",
	} {
		testkit.Equal(t, "what "+role+" may hand over", r.connectable(r.signIn(role)), want)
	}
}
