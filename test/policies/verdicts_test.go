package policies_test

import (
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestAPolicyDeniesOrHoldsAndIsNamed(t *testing.T) {
	site := wptest.Open(t)
	g := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agentWith("moderator", own, deny("after.type != 'comment'")+
		deny("before != null && changed.exists(f, f != 'status')")+"- {name: spam, when: \"after.status == 'spam'\", then: hold, because: A person marks spam}")})
	moderator := g.Agent(t, "moderator")
	held := comments + "/{held_comment}"

	moderator.Allowed(t, "GET", posts, "")
	reply := refused(t, moderator, `The policy "#1" refuses this call: Not that.`, "POST", posts, `{"title":"A"}`)
	if record := g.Records(t, reply)[0]; record.Policy != "#1" || record.Reason != "policy_denied" {
		t.Errorf("the record is %+v", record)
	}
	refused(t, moderator, `"#2"`, "POST", held, `{"content":"Rewritten"}`)
	moderator.Allowed(t, "POST", held, `{"status":"approve"}`)
	moderator.Allowed(t, "POST", comments, `{"post":{own_publish_post},"content":"Thank you"}`)

	reply = moderator.Refused(t, enforce.ApprovalRequired, "POST", held, `{"status":"SPAM"}`)
	if !strings.Contains(reply.Text("message"), "A person marks spam.") || g.Records(t, reply)[0].Policy != "spam" {
		t.Errorf("the hold does not name its policy: %s", reply)
	}
	moderator.Allowed(t, "DELETE", held, "")
}
