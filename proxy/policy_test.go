package proxy_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestAPolicyNarrowsCallsAndListsAndWidensNothing(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Policy: housePolicy{}, Agents: personAgent + "writer: {user: administrator, grant: [edit_pages]}"})
	writer, person := g.Agent(t, "writer"), g.Agent(t, "person")
	const newPage = `POST /wp-json/WP/v2/Pages {"title":"new"}`
	if reply := expect(t, writer, enforce.PolicyDenied, newPage); !strings.Contains(reply.Text("message"), "only people change pages here") {
		t.Errorf("the policy's words are not in %v", reply)
	}
	expect(t, writer, enforce.PolicyDenied, `POST /wp-json/batch/v1 {"requests":[{"path":"/wp/v2/pages","body":{"title":"new"}}]}`)
	expect(t, writer, lacks, "POST "+postsURL+` {"title":"new"}`)
	expect(t, person, passes, newPage)
	expect(t, person, enforce.PolicyDenied, "GET "+runURL("core/get-user-info"))
	if listed := column(expect(t, person, passes, "GET "+abilitiesURL), "name"); strings.Contains(listed, "core/") || !strings.Contains(listed, "lab/") {
		t.Errorf("the list is %s", listed)
	}
}
