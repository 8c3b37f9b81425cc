//go:build slow

package people_test

import (
	"net/http"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestThePagesTellARefusalAndHideTheRest(t *testing.T) {
	r := start(t, wptest.Open(t), gatewaytest.Config{Agents: deciders})
	own := "/console/approvals/" + r.hold("asker", "POST", r.post("contributor", `{"title":"Mine"}`), `{"status":"publish"}`)
	hidden := r.hold("asker", "POST", posts+"/{own_draft_post}", `{"title":"Hidden"}`)
	browser := r.SignIn(t, "contributor")
	before := r.Site.Fingerprint(t)
	if page := browser.Post(t, own+"/accept"); page.Status != http.StatusForbidden || !strings.Contains(string(page.Body), "publish_posts") {
		t.Errorf("a refused acceptance: status %d, %.3000s", page.Status, page.Body)
	}
	for _, visit := range []func(id string) gatewaytest.Reply{
		func(id string) gatewaytest.Reply { return browser.Get(t, "/console/approvals/"+id) },
		func(id string) gatewaytest.Reply { return browser.Post(t, "/console/approvals/"+id+"/accept") },
	} {
		page, unknown := visit(hidden), visit("apr_unknown")
		testkit.Equal(t, "the status of a hidden approval", page.Status, http.StatusNotFound)
		testkit.Equal(t, "its page", string(page.Body), string(unknown.Body))
	}
	if list := string(browser.Get(t, "/console/approvals").Body); strings.Contains(list, hidden) || !strings.Contains(list, own) {
		t.Errorf("the list: %s", list)
	}
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
}
