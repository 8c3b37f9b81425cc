package people_test

import (
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// connect returns the assistant of a connection as consent would store it.
func (r rig) connect(login, agent string) *gatewaytest.Agent {
	r.t.Helper()
	tokens, ctx := r.Operator().State.Tokens, r.t.Context()
	token, err := tokens.Connect(ctx, agent, store.Connection{Site: "blog", PersonID: r.Site.Users[login].ID, Login: login}, time.Hour)
	testkit.Must(r.t, err)
	signed, err := tokens.Renew(ctx, authn.Renewal{ID: token.ID, Life: time.Hour, Idle: time.Hour, Change: func(*store.Connection, time.Time) error { return nil }})
	testkit.Must(r.t, err)
	return &gatewaytest.Agent{Gateway: r.Gateway, Token: signed, TokenID: token.ID}
}

func TestAConnectionGetsNothingPersonalOfItsAgentsUser(t *testing.T) {
	site := wptest.Open(t)
	r := start(t, site, gatewaytest.Config{Agents: `reader: {user: administrator, connect: true}
drafter: {user: administrator, grant: [edit_posts], connect: true}
author: {user: author, role: author, connect: true}`})
	testkit.Equal(t, "what an editor may hand over", r.connectable(r.signIn("editor")), "author drafter reader")
	testkit.Equal(t, "what an author may hand over", r.connectable(r.signIn("author")), "author reader")
	admin := r.signIn("administrator")
	made := strings.Fields(string(site.PHP(t, `$draft = wp_insert_post(['post_type' => 'book', 'post_title' => 'Secret', 'post_author' => 1]);
		echo implode(' ', [$draft, wp_insert_attachment(['post_title' => 'Secret', 'post_author' => 1], false, $draft),
			wp_insert_comment(['comment_post_ID' => $draft, 'user_id' => 1, 'comment_content' => 'Secret', 'comment_approved' => 0, 'comment_date' => '2020-01-01 00:00:00'])]);`, nil)))
	const me = "/wp-json/wp/v2/users/me?context=edit"
	reader, drafter, token := r.connect("author", "reader"), r.connect("editor", "drafter"), r.Agent(t, "drafter")

	for _, target := range []string{"books/" + made[0], "media/" + made[1], "comments/" + made[2], "posts/{own_draft_post}", "posts/{own_private_post}"} {
		target = "/wp-json/wp/v2/" + target
		token.Allowed(t, "GET", target, "")
		for login, assistant := range map[string]*gatewaytest.Agent{"author": reader, "editor": drafter} {
			testkit.Equal(t, "the status of "+target+" for the "+login, assistant.Do(t, "GET", target, "").Status, site.Direct(t, login, "GET", target, "").Status)
		}
	}

	for _, assistant := range []*gatewaytest.Agent{reader, r.connect("editor", "author")} {
		if profile := assistant.Allowed(t, "GET", me, ""); strings.Contains(string(profile.Body), "@") || profile.Get("username") != nil || profile.Text("capabilities.read") != "true" {
			t.Errorf("a connection is shown %s", profile.Body)
		}
		testkit.Equal(t, "the address alone", string(assistant.Allowed(t, "GET", me+"&_fields=email", "").Body), "{}")
	}
	for _, assistant := range []*gatewaytest.Agent{token, r.connect("administrator", "drafter")} {
		testkit.Equal(t, "whether the address is shown", strings.Contains(assistant.Allowed(t, "GET", me, "").Text("email"), "@"), true)
	}
	reader.Refused(t, enforce.CapabilityNotPermitted, "GET", "/wp-json/wp-abilities/v1/abilities/core/get-user-info/run", "")

	// The preview and the reply of a change hold the profile too.
	const change = `{"description":"Mine"}`
	drafter.Refused(t, enforce.CapabilityNotPermitted, "POST", me, change)
	held := r.hold("drafter", "POST", me, change)
	r.accept(admin, held, approval.Accepted)
	for _, reply := range []gatewaytest.Reply{drafter.Do(t, "POST", me, change), drafter.Do(t, "GET", "/_gateway/v1/approvals/"+held, "")} {
		if strings.Contains(string(reply.Body), "@") {
			t.Errorf("a connection is shown another token's %s", reply.Body)
		}
	}

	const comments, comment = "/wp-json/wp/v2/comments", `{"post":{others_publish_post},"content":"In your name"}`
	reader.Refused(t, enforce.CapabilityNotPermitted, "POST", comments, comment)
	drafter.Allowed(t, "POST", comments, comment)
}
