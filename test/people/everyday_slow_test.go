//go:build slow

package people_test

import (
	"bytes"
	"image"
	"image/png"
	"strconv"
	"testing"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

// stockAgents are those that init makes, with own users and without, and those of the manual. All of their writes wait.
const stockAgents = `reader: {user: subscriber, role: subscriber, connect: true}
drafter: {user: contributor, role: contributor, connect: true, ` + holdAll + `}
writer: {user: author, role: author, grant_with_approval: [publish_posts], connect: true, ` + holdAll + `}
reviser: {user: editor, role: editor, grant_with_approval: [publish_posts, publish_pages, edit_published_posts, edit_published_pages], connect: true, ` + holdAll + `}
borrowing-reader: {user: administrator, connect: true}
borrowing-writer: {user: administrator, grant: [edit_posts, upload_files, delete_posts], grant_with_approval: [publish_posts], connect: true, ` + holdAll + `}`

const blocks = `<!-- wp:paragraph {\"align\":\"center\"} -->\n<p class=\"has-text-align-center\">Fish &amp; <a href=\"https://example.com/?a=1&amp;b=2\">chips</a></p>\n<!-- /wp:paragraph -->`

// The editor is none of the agents' users.
func TestAnEditorConnectsTheStockAgentsAndAcceptsTheirWork(t *testing.T) {
	site := wptest.Open(t)
	id := site.PHP(t, `echo wp_insert_user(['user_login' => 'chief', 'user_pass' => 'x', 'role' => 'editor']);`, nil)
	r := start(t, site, gatewaytest.Config{Agents: stockAgents})
	r.SignIn(t, "chief")
	userID, err := strconv.ParseInt(string(id), 10, 64)
	testkit.Must(t, err)
	editor := operator.AsPerson(signin.Person{Site: "blog", UserID: userID, Login: "chief"})
	testkit.Equal(t, "what the editor may hand over", r.connectable(editor), "borrowing-reader borrowing-writer drafter reader reviser writer")

	for _, agent := range []string{"drafter", "writer", "reviser", "borrowing-writer"} {
		t.Run(agent, func(t *testing.T) {
			r := rig{r.Gateway, t}
			do := func(method, target, body string, header ...string) string {
				t.Helper()
				held := r.hold(agent, method, target, body, header...)
				r.accept(editor, held, approval.Accepted)
				return r.Agent(t, agent).Allowed(t, "GET", "/_gateway/v1/approvals/"+held, "").Text("result.body.id")
			}
			post := posts + "/" + do("POST", posts, `{"title":"Lunch","content":"`+blocks+`","categories":[1],"meta":{"footnotes":""}}`)
			do("DELETE", post, "")
			post = posts + "/" + do("POST", posts, `{"title":"Dinner"}`)
			if agent == "drafter" {
				do("POST", post, `{"status":"pending"}`)
				return
			}
			var picture bytes.Buffer
			testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
			media := do("POST", "/wp-json/wp/v2/media", picture.String(), "Content-Type", "image/png", "Content-Disposition", `attachment; filename="fish.png"`)
			do("POST", post, `{"content":"`+blocks+`","featured_media":`+media+`,"status":"publish"}`)
		})
	}
}
