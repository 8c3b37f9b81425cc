package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/gatewaytest"
)

func TestOneRequestCannotGatherMoreThanAReplyMayHold(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: personAgent, Top: "limits: {reply: 1MiB, site_refresh: 1h}"})
	person := g.Agent(t, "person")

	t.Run("the objects of a batch", func(t *testing.T) {
		var items []string
		for i := range 3 {
			draft := person.Allowed(t, "POST", postsURL+"?_fields=id", fmt.Sprintf(`{"content":"%d%s"}`, i, strings.Repeat("x", 400<<10)))
			items = append(items, `{"path":"/wp/v2/posts/`+draft.Text("id")+`","body":{"content":"Short"}}`)
		}
		refused := expect(t, person, enforce.TooLarge, `POST /wp-json/batch/v1 {"requests":[`+strings.Join(items, ",")+`]}`)
		if !strings.Contains(refused.Text("message"), "limits.reply") {
			t.Errorf("got %v", refused)
		}
		expect(t, person, passes, `POST /wp-json/batch/v1 {"requests":[`+strings.Join(items[:2], ",")+`]}`)
	})

	t.Run("the answers of an MCP batch", func(t *testing.T) {
		ping := `{"jsonrpc":"2.0","method":"ping","id":"` + strings.Repeat("x", 300<<10) + `"}`
		reply := person.Allowed(t, "POST", "/mcp", `[`+ping+`,{"jsonrpc":"2.0","method":"ping","id":2}]`)
		if reply.Get("0.result") == nil || reply.Text("1.id") != "2" || !strings.Contains(reply.Text("1.error.message"), "limits.reply") {
			t.Errorf("the second answer is %s", reply.Get("1"))
		}
	})
}
