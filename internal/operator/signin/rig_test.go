package signin_test

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	login  = "/console/login?site=blog"
	agents = `asker: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts]}`
)

// rig is a gateway with sign-in.
type rig struct {
	*gatewaytest.Gateway
	t *testing.T
}

func start(t *testing.T, c gatewaytest.Config) rig {
	t.Helper()
	c.Agents, c.Site = cmp.Or(c.Agents, agents), "sign_in: true"
	return rig{gatewaytest.Start(t, wptest.Open(t), c), t}
}

func (r rig) browser() *gatewaytest.Browser { return gatewaytest.NewBrowser(r.URL) }

// want checks how many passwords of sign-ins WordPress has, and how many credentials the store.
func (r rig) want(inWordPress, inStore int) {
	r.t.Helper()
	testkit.Equal(r.t, "passwords in WordPress, and credentials in the store", r.counts(), [2]int{inWordPress, inStore})
}

func (r rig) counts() (counts [2]int) {
	r.t.Helper()
	for _, row := range r.Site.Rows(r.t, "SELECT meta_value FROM wp_usermeta WHERE meta_key = '_application_passwords'") {
		counts[0] += strings.Count(row[0], "Agent gateway ")
	}
	kept, err := r.State.Store.KeptCredentials(r.t.Context())
	testkit.Must(r.t, err)
	due, err := r.State.Store.DueCredentials(r.t.Context(), time.Now().AddDate(1, 0, 0))
	testkit.Must(r.t, err)
	counts[1] = len(kept) + len(slices.DeleteFunc(due, func(c store.Credential) bool { return c.UserID != 0 }))
	return counts
}

// is checks a page's status, and that it has the texts.
func (r rig) is(page gatewaytest.Reply, status int, texts ...string) {
	r.t.Helper()
	for _, text := range append(texts, "") {
		if page.Status != status || !strings.Contains(string(page.Body), text) {
			r.t.Fatalf("want status %d and %q, got %d:\n%.3000s", status, text, page.Status, page.Body)
		}
	}
}

// signedIn asks for a page that does not exist, which only a session is told.
func (r rig) signedIn(b *gatewaytest.Browser) bool {
	r.t.Helper()
	return b.Get(r.t, "/console/approvals/apr_none").Status != http.StatusUnauthorized
}
