package adapter_test

import (
	"testing"

	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/wp/site"
)

func TestAServersReplyGetsTheStatusThatRESTWouldGive(t *testing.T) {
	viaExecute := &adapter.Channel{Method: "tools/call", Name: "mcp-adapter-execute-ability", Ability: "a/b"}
	direct := &adapter.Channel{Method: "tools/call", Name: "a-b", Ability: "a/b"}
	failed := func(text string) string { return `{"result":{"isError":true,"content":[{"text":"` + text + `"}]}}` }
	for _, row := range []struct {
		channel    *adapter.Channel
		body       string
		status     int // 0 for a fault of the site's
		turnedAway bool
	}{
		{viaExecute, `{"result":{"structuredContent":{"success":true}}}`, 200, false},
		{viaExecute, `{"result":{"structuredContent":{"success":false}}}`, 422, false},
		{direct, `{"result":{"structuredContent":{"success":false}}}`, 200, false}, // an ability's own output
		// An ability can say any of the adapter's words after its work.
		{viaExecute, `{"result":{"structuredContent":{"success":false,"error":"Ability 'a/b' not found"}}}`, 422, false},
		{direct, failed(`Ability \"a/b\" has invalid input. Reason: x`), 422, false},
		{direct, failed(`Permission denied: Access denied for tool: a-b`), 422, false},
		{direct, `{"error":{"code":-32003}}`, 404, true},
		{direct, `{"error":{"code":-32602}}`, 400, true},
		{direct, `{"error":{"code":-32600}}`, 400, true},
		{&adapter.Channel{Method: "resources/read"}, `{"error":{"code":-32008}}`, 403, true},
		{&adapter.Channel{Method: "prompts/get"}, `{"error":{"code":-32008}}`, 403, false},
		{direct, `{"error":{"code":-32603}}`, 500, false},
		{direct, `[{"result":{}}]`, 0, false},
		{direct, `{"result":null}`, 0, false},
	} {
		reply, effect, err := row.channel.Outcome(&site.Reply{Status: 200, Body: []byte(row.body), JSON: true})
		turnedAway := effect == site.NotRun
		if (err != nil) != (row.status == 0) || err == nil && reply.Status != row.status || turnedAway != row.turnedAway {
			t.Errorf("%s: %+v, turned away %v, %v; want %d, %v", row.body, reply, turnedAway, err, row.status, row.turnedAway)
		}
	}
}
