// Package people tests that nobody approves, undoes, connects or sees more than they could in WordPress themselves.
package people_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const posts = "/wp-json/wp/v2/posts"

const script = `<script>go()</script>`

// holdAll makes each write of an agent wait for a person.
const holdAll = `policies: [{when: "true", then: hold, because: Everything waits.}]`

// rig is a gateway whose site "blog" lets people sign in.
type rig struct {
	*gatewaytest.Gateway
	t *testing.T
}

func start(t *testing.T, site *wptest.Site, c gatewaytest.Config) rig {
	t.Helper()
	c.Site = "sign_in: true\n" + c.Site
	c.Top += "\napprovals: {max_pending: 1000}"
	return rig{gatewaytest.Start(t, site, c), t}
}

// signIn has a user of the site "blog" sign in through WordPress's own pages.
func (r rig) signIn(login string) operator.Actor {
	r.t.Helper()
	if login == "subscriber" { // One can have a session only from before a demotion.
		r.setRole(login, "contributor")
		defer r.setRole(login, login)
	}
	r.SignIn(r.t, login)
	return operator.AsPerson(signin.Person{Site: "blog", UserID: r.Site.Users[login].ID, Login: login})
}

// hold has a call held, and returns its approval's id.
func (r rig) hold(agent, method, target, body string, header ...string) string {
	r.t.Helper()
	reply := r.Agent(r.t, agent).Do(r.t, method, target, body, header...)
	if reply.Reason() != enforce.ApprovalRequired {
		r.t.Fatalf("%s %s of %s was not held: %v", method, target, agent, reply)
	}
	return reply.Text("data.approval.id")
}

// post makes a post straight in WordPress, and returns its address.
func (r rig) post(login, fields string) string {
	r.t.Helper()
	id := gatewaytest.Reply(r.Site.Direct(r.t, login, "POST", posts, fields)).Text("id")
	if id == "" {
		r.t.Fatalf("%s could not make the post %s", login, fields)
	}
	return posts + "/" + id
}

func (r rig) setRole(login, role string) {
	r.t.Helper()
	r.Site.Exec(r.t, "UPDATE wp_usermeta SET meta_value = ? WHERE meta_key = 'wp_capabilities' AND user_id = ?",
		fmt.Sprintf(`a:1:{s:%d:"%s";b:1;}`, len(role), role), r.Site.Users[login].ID)
}

// refused checks that an action fails with the error and a message that holds the text, and leaves the site's database as it was.
func (r rig) refused(want error, text string, action func() error) {
	r.t.Helper()
	before := r.Site.Fingerprint(r.t)
	if err := action(); !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		r.t.Errorf("got the error %v, want %v with %q", err, want, text)
	}
	if r.Site.Fingerprint(r.t) != before {
		r.t.Errorf("a refusal for %q changed the database", text)
	}
}

func (r rig) accepting(by operator.Actor, id string, leaveOut ...int) func() error {
	return func() error {
		_, err := r.Operator().Accept(r.t.Context(), by, id, leaveOut...)
		return err
	}
}

func (r rig) rejecting(by operator.Actor, id string) func() error {
	return func() error {
		_, err := r.Operator().Reject(r.t.Context(), by, id, "")
		return err
	}
}

// accept accepts an approval, and checks how it ends.
func (r rig) accept(by operator.Actor, id string, want approval.Status, leaveOut ...int) {
	r.t.Helper()
	a, err := r.Operator().Accept(r.t.Context(), by, id, leaveOut...)
	testkit.Must(r.t, err)
	testkit.Equal(r.t, "the status after "+by.Name+" accepted", a.Status, want)
}

func (r rig) pending(by operator.Actor) (ids []string) {
	r.t.Helper()
	all, err := r.Operator().PendingApprovals(r.t.Context(), by)
	testkit.Must(r.t, err)
	for _, a := range all {
		ids = append(ids, a.ID)
	}
	return ids
}

func (r rig) changes(by operator.Actor) []*undo.Change {
	r.t.Helper()
	all, _, err := r.Operator().ListChanges(r.t.Context(), by, undo.Filter{}, 0)
	testkit.Must(r.t, err)
	return all
}

// activity returns the records that someone is shown.
func (r rig) activity(by operator.Actor) []audit.Record {
	r.t.Helper()
	page, err := r.Operator().RecentActivity(r.t.Context(), by, audit.Filter{}, time.Time{}, time.Now(), 1000)
	testkit.Must(r.t, err)
	return page.Records
}

// refusals lists the refused actions on record, newest first, as "who action reason capability".
func (r rig) refusals() (all []string) {
	for _, record := range r.activity(root) {
		if record.Action != "" && record.Decision == audit.Deny {
			all = append(all, strings.Join(append([]string{record.Operator, record.Action, record.Reason}, record.RequiredCapabilities...), " "))
		}
	}
	return all
}

var root = operator.Named("root")

func (r rig) connectable(by operator.Actor) string {
	r.t.Helper()
	agents, err := r.Operator().Connectable(r.t.Context(), by)
	testkit.Must(r.t, err)
	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return strings.Join(names, " ")
}
