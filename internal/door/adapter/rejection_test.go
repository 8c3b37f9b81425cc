package adapter_test

import (
	"net/http"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/test/gatewaytest"
)

func TestARejectionBindsTheSameCallAtEveryDoor(t *testing.T) {
	g := start(t, siteRules)
	byDefault, byCustom := open(t, g, "cleaner", defaultURL), open(t, g, "cleaner", customURL)
	rest := func(method, target, body string) gatewaytest.Reply { return byDefault.Do(t, method, target, body) }
	own := func(tool, arguments string) gatewaytest.Reply {
		return detail(rest(http.MethodPost, "/mcp", toolCall(tool, arguments)))
	}
	// Each way asks for the same thing to be done to the post.
	type way func(post string) gatewaytest.Reply
	ability := []way{
		func(post string) gatewaytest.Reply {
			return rest("DELETE", runURL("lab/delete-post")+"?input[id]="+post, "")
		},
		func(post string) gatewaytest.Reply {
			return detail(byDefault.send(t, execute("lab/delete-post", `{"id":`+post+`}`)))
		},
		func(post string) gatewaytest.Reply {
			return detail(byCustom.send(t, toolCall("lab-delete-post", `{"id":`+post+`}`)))
		},
		func(post string) gatewaytest.Reply { return own("lab-delete-post", `{"id":`+post+`}`) },
	}
	route := []way{
		func(post string) gatewaytest.Reply {
			return rest("DELETE", "/wp-json/wp/v2/posts/"+post+"?force=1&_fields=id", "")
		},
		func(post string) gatewaytest.Reply { return own("post-delete", `{"id":`+post+`,"force":true}`) },
		func(post string) gatewaytest.Reply {
			return rest("POST", "/wp-json/batch/v1", `{"requests":[{"method":"DELETE","path":"/wp/v2/posts/`+post+`","body":{"force":true}}]}`)
		},
	}
	for _, ways := range [][]way{ability, route} {
		for first := range 2 {
			post := byDefault.Allowed(t, "POST", "/wp-json/wp/v2/posts", `{"title":"a"}`).Text("id")
			before := g.Site.Fingerprint(t)
			id := ways[first](post).Text("data.approval.id")
			if _, err := g.Operator().Reject(t.Context(), operator.Named("operator"), id, "Keep it"); err != nil {
				t.Fatal(err)
			}
			for i, ask := range ways {
				if reply := ask(post); reply.Reason() != enforce.ApprovalRejected || reply.Text("data.approval.id") != id || reply.Text("data.approval.reason") != "Keep it" {
					t.Errorf("rejected by way %d, way %d got %v", first, i, reply)
				}
			}
			if g.Site.Fingerprint(t) != before {
				t.Error("the database changed")
			}
			if reply := rest("DELETE", "/wp-json/wp/v2/posts/"+post, ""); reply.Reason() != enforce.ApprovalRequired {
				t.Errorf("another call on the same post got %v", reply)
			}
		}
	}
}
