package signin_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/rawjson"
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
	return rig{gatewaytest.Start(t, wptest.Open(t).Lighten(t), c), t}
}

func (r rig) browser() *gatewaytest.Browser { return gatewaytest.NewBrowser(r.URL) }

// SignIn ends on a page that asks the site nothing about the person's rights.
func (r rig) SignIn(t *testing.T, user string) *gatewaytest.Browser {
	t.Helper()
	b := r.browser()
	b.SignIn(t, r.Site, user, login+"&next=/connections")
	return b
}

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

func (r rig) passwordsOf(role string) string {
	return fmt.Sprintf("/wp-json/wp/v2/users/%d/application-passwords", r.Site.Users[role].ID)
}

func (r rig) records() (all []audit.Record) {
	testkit.Must(r.t, r.Operator().Audit.Commit())
	for entry, err := range audit.List(r.t.Context(), r.State.AuditDir, audit.Filter{}) {
		testkit.Must(r.t, err)
		all = append(all, entry.Record)
	}
	return all
}

func (r rig) auditText() string {
	return fmt.Sprintf("%+v", r.records()) + string(rawjson.Encode(r.records()))
}

// refused opens a callback, and checks that it leads to a clean address with that page, and to no session.
func (r rig) refused(b *gatewaytest.Browser, callback string, status int, text string) {
	r.t.Helper()
	reply := b.Get(r.t, callback)
	testkit.Equal(r.t, "a clean address", regexp.MustCompile(`^/console/signin\?(next=[^&]*&)?problem=\w+&site=\w*$`).MatchString(reply.Header.Get("Location")), true)
	r.is(b.Follow(r.t, reply), status, text, "Sign in with WordPress")
	testkit.Equal(r.t, "signed in", r.signedIn(b), false)
}

// with changes an address's query, by pairs of name and value.
func (r rig) with(address string, pairs ...string) string {
	u, err := url.Parse(address)
	testkit.Must(r.t, err)
	query := u.Query()
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	u.RawQuery = query.Encode()
	return u.String()
}

func (r rig) hold() gatewaytest.Reply {
	r.t.Helper()
	return r.Agent(r.t, "asker").Refused(r.t, "approval_required", "POST", "/wp-json/wp/v2/posts", `{"title": "Held for review", "status": "publish"}`)
}
