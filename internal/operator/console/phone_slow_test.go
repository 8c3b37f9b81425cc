//go:build slow

package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/test/testkit"
)

func TestPeopleRunANewsroomFromTheirPhones(t *testing.T) {
	n := openNewsroom(t)
	approveFromAPhone(t, n)

	t.Log("A reason outlives the session that it was typed in.")
	link := n.hold("Prices are going up")
	n.Open(link)
	n.Type(`[name="reason"]`, "Not before May")
	testkit.Must(t, n.replicas[0].State.Store.DeleteConsoleKeys(t.Context()))
	n.Click("#reject")
	n.signIn("editor")
	n.Click("#reject")
	n.Shows("#outcome", "Not before May")

	t.Log("A burst is undone, but for what was approved.")
	for _, title := range []string{"Junk one", "Junk two"} {
		n.writer.Allowed(t, "POST", posts, `{"title": "`+title+`"}`)
	}
	n.Click(`nav a[href$="/changes"]`)
	n.Toggle(".exact summary")
	n.Shows(".exact", "Europe/Berlin")
	n.usable("changes")
	n.Click(`#changes li:nth-child(3) [name="first"]`)
	n.Shows("#steps", "approved by editor")
	n.Toggle("#steps li:has(.approved) input")
	n.usable("plan")
	n.Click("#confirm")
	n.Shows("#outcome", "2 of 3 changes undone")
	n.usable("undone")
	testkit.Equal(t, "in the trash, and still published", n.count("post_title LIKE 'Junk%' AND post_status = 'trash'")+n.count("post_title LIKE 'Opening%' AND post_status = 'publish'"), "21")
	n.Click(`nav a[href$="/activity"]`)
	n.Shows("#records", "editor approval.accept")
	n.usable("own-activity")

	t.Log("An administrator finds out why a call was refused, revokes its token and resumes the agent.")
	narrow := n.replicas[1].Agent(t, "writer", "edit_posts")
	narrow.Refused(t, "capability_not_permitted", "POST", posts+"/{own_publish_post}", `{"title": "Mine now"}`)
	n.Click(".who button")
	n.Open(n.site.URL + "/wp-login.php?reauth=1")
	n.Open(n.console + "/agents/writer")
	n.signIn("administrator")
	testkit.Eventually(t, "the refusal to show twice running, and so on both replicas", func() bool {
		shown := 0
		for range 2 {
			n.Open(n.console + "/activity?agent=writer")
			shown += strings.Count(n.Text("#records summary"), "Lacks")
		}
		return shown == 2
	})
	n.Toggle("#records li:has(.by-token) summary")
	n.Shows(".by-token", "edit_others_posts")
	n.usable("activity")
	request, err := n.replicas[0].Operator().SealAuthorization(grant.Authorization{
		Issuer: strings.TrimSuffix(n.console, "/console"), ClientID: "reg_1", ClientName: "Garden helper",
		RedirectURI: n.console + "/connections", ExpiresAt: time.Now().Add(time.Hour),
	})
	testkit.Must(t, err)
	n.Open(n.console + "/connect?request=" + request)
	n.Fits("consent")
	n.Click(`[name="decision"][value="allow"]`)
	n.Shows("nav [aria-current]", "Connections")
	n.usable("connections")
	n.Click(`nav a[href$="/agents"]`)
	n.Shows("#agent-writer .tokens", "Garden helper at localhost, connected by administrator")
	n.Click("#agent-writer .heading button")
	n.Shows("#agent-writer .spent", "will suspend the agent again")
	n.usable("agents")
	n.Shows("#"+narrow.TokenID, "Last used")
	n.Click("#" + narrow.TokenID + " button")
	n.Shows("#revoked", narrow.TokenID)
	n.Click(".spent button")
	n.Shows("#agent-writer h2", "active")
	n.Open(n.console + "/agents/writer")
	n.usable("agent")
	testkit.Eventually(t, "the token to be refused", func() bool { return narrow.Do(t, "GET", posts, "").Status == http.StatusUnauthorized })
	n.Open(n.console + "/approvals/apr_none")
	n.usable("not-found")
}
