package signin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestNoCredentialOutlivesItsSessionsAndConnections(t *testing.T) {
	connects := gatewaytest.Config{Agents: "asker: {user: author, grant: [read], connect: true}", Site: "sign_in: true"}
	r := start(t, connects)
	ctx, later := t.Context(), time.Now().Add(signin.Session.Life+time.Hour)
	command, by := operator.ForCommand(r.ConfigPath), operator.Named("root")
	b, editor := r.browser(), signin.Person{Site: "blog", UserID: r.Site.Users["editor"].ID, Login: "editor"}
	connect := func() string {
		token, err := r.State.Tokens.Connect(ctx, "asker", store.Connection{Site: "blog", PersonID: editor.UserID}, 24*time.Hour)
		testkit.Must(t, err)
		return token.ID
	}
	// onlyConnected leaves the person a connection and no session.
	onlyConnected := func() string {
		id := connect()
		testkit.Must(t, r.Operator().TidyPeople(ctx, later))
		_, err := command.SignOutAll(ctx, by)
		testkit.Must(t, err)
		r.want(1, 1)
		return id
	}
	for _, row := range []struct {
		name string
		end  func()
	}{
		{"expiry, while the site is down at first", func() {
			testkit.Must(t, r.Operator().TidyPeople(ctx, time.Now()))
			r.want(1, 1)
			r.Site.Plugin(t, "down", `http_response_code(503); exit;`)
			testkit.WantError(t, r.Operator().TidyPeople(ctx, later), "will try again")
			r.want(1, 1)
			r.Site.Plugin(t, "down", `add_filter('wp_is_application_passwords_available', '__return_false', 99);`)
			testkit.WantError(t, r.Operator().TidyPeople(ctx, later.Add(time.Minute)), "turned off")
			r.Site.Plugin(t, "down", ``)
			testkit.Must(t, r.Operator().TidyPeople(ctx, later.Add(2*time.Minute)))
		}},
		{"a command that ends all sessions", func() {
			_, err := command.SignOutAll(ctx, by)
			testkit.Must(t, err)
		}},
		{"the last connection expires", func() {
			id := onlyConnected()
			testkit.Must(t, r.Operator().TidyPeople(ctx, time.Now().Add(25*time.Hour)))
			_, err := r.State.Tokens.Revoke(ctx, id) // The clock has not really moved.
			testkit.Must(t, err)
		}},
		{"the person ends the last connection", func() {
			testkit.Must(t, r.Operator().EndConnection(ctx, operator.AsPerson(editor), onlyConnected()))
		}},
		{"the last connection's agent loses connect", func() {
			onlyConnected()
			r.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: "sign_in: true"})
			testkit.Eventually(t, "the deletion", func() bool { return r.counts() == [2]int{} })
		}},
		{"a restore", func() {
			connect()
			_, err := command.MakeSafe(ctx, by, r.Operator().Config(), false)
			testkit.Must(t, err)
		}},
		{"sign_in turned off", func() {
			connect()
			r.Reconfigure(t, gatewaytest.Config{Agents: agents})
			testkit.Eventually(t, "the deletion", func() bool { return r.counts() == [2]int{} })
		}},
		{"another address for the site", func() {
			r.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: "sign_in: true", URL: r.Site.URL + "/elsewhere"})
			testkit.Eventually(t, "the deletion", func() bool { return r.counts() == [2]int{} })
		}},
	} {
		t.Log(row.name)
		r.is(b.Get(t, b.Approve(t, r.Site, "editor", login)), 303)
		r.want(1, 1)
		row.end()
		r.want(0, 0)
		if !r.Operator().Config().Connects() {
			r.Reconfigure(t, connects)
		}
		testkit.Equal(t, "signed in", r.signedIn(b), false)
	}
}

func TestSessionsEndWithTheirPasswordAndItWithTheLastOfThem(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	revoke := func() { r.Site.Direct(t, "administrator", "DELETE", r.passwordsOf("editor"), "") }
	first := r.SignIn(t, "editor")
	revoke()
	r.is(first.Get(t, "/console/"), 401, "Sign in with WordPress")
	first.SignIn(t, r.Site, "editor", login+"&next=/connections")

	// This time nobody notices before the next sign-in.
	revoke()
	second := r.SignIn(t, "editor")
	testkit.Equal(t, "signed in", [2]bool{r.signedIn(first), r.signedIn(second)}, [2]bool{false, true})
	testkit.Must(t, r.Operator().TidyPeople(t.Context(), time.Now()))
	r.want(1, 1)

	// Two sessions share one credential, which ends with the last.
	first.SignIn(t, r.Site, "editor", login+"&next=/connections")
	r.want(1, 1)
	r.is(first.Follow(t, first.Post(t, "/console/signout")), 401, "Sign in with WordPress")
	testkit.Equal(t, "signed in", [2]bool{r.signedIn(first), r.signedIn(second)}, [2]bool{false, true})
	r.want(1, 1)
	r.is(second.Post(t, "/console/signout"), 303)
	r.want(0, 0)
}

func inPostgres(t *testing.T) string {
	return fmt.Sprintf("state: {postgres: %q, secret: %s=}\n", pgtest.URL(t), strings.Repeat("A", 43))
}

func TestReplicasThatRaceKeepOneCredentialAndWithholdIt(t *testing.T) {
	top := inPostgres(t)
	r := start(t, gatewaytest.Config{Top: top})
	other := gatewaytest.Start(t, r.Site, gatewaytest.Config{Agents: agents, Site: "sign_in: true", Top: top})
	// This stands for a plugin that logs passwords where an agent can read them.
	r.Site.Plugin(t, "careless", `add_action('wp_create_application_password', function ($id, $item, $password) {
		add_user_meta($id, 'logged', $item['uuid'] . ' ' . $password); }, 10, 3);`)

	// Each begins on one replica, and half of them end on the other.
	browsers, callbacks := make([]*gatewaytest.Browser, 4), make([]string, 4)
	for i := range browsers {
		browsers[i] = r.browser()
		callbacks[i] = strings.Replace(browsers[i].Approve(t, r.Site, "editor", login), r.URL, []string{r.URL, other.URL}[i%2], 1)
	}
	var all sync.WaitGroup
	for i, b := range browsers {
		all.Go(func() { testkit.Equal(t, "the way on", b.Get(t, callbacks[i]).Header.Get("Location"), "/console/") })
	}
	all.Wait()
	r.want(1, 1)

	var password string
	for _, row := range r.Site.Rows(t, `SELECT l.meta_value FROM wp_usermeta l JOIN wp_usermeta p ON p.meta_key = '_application_passwords'
		AND p.meta_value LIKE CONCAT('%', LEFT(l.meta_value, 36), '%') WHERE l.meta_key = 'logged'`) {
		password = row[0][37:]
	}
	if password == "" || strings.Contains(strings.Join(callbacks, ""), password) {
		t.Fatalf("the kept password is %q, which must never have been in an address", password)
	}
	r.Site.Exec(t, "UPDATE wp_posts SET post_title = ? WHERE ID = ?", password, r.Site.IDs["own_publish_post"])
	for _, g := range []*gatewaytest.Gateway{r.Gateway, other} {
		agent := g.Agent(t, "asker")
		testkit.Eventually(t, "the reply is withheld", func() bool { return agent.Do(t, "GET", "/wp-json/wp/v2/posts/{own_publish_post}", "").Status == 502 })
		testkit.Must(t, g.Reload(t.Context()))
		agent.Refused(t, "invalid_input", "POST", "/wp-json/wp/v2/posts", `{"title": "`+password+`"}`)
		testkit.Equal(t, "the logs hold it", strings.Contains(g.Log()+rig{g, t}.auditText(), password), false)
	}

	for i, b := range browsers {
		b.URL = []string{other.URL, r.URL}[i%2]
		b.CSRF = gatewaytest.HiddenFields(b.Get(t, "/console/approvals/apr_none")).Get("csrf")
		all.Go(func() { testkit.Equal(t, "the sign-out", b.Post(t, "/console/signout").Status, 303) })
	}
	all.Wait()
	r.want(0, 0)
}

func TestASessionAndItsCredentialMoveToPostgres(t *testing.T) {
	top := inPostgres(t)
	r := start(t, gatewaytest.Config{Top: fmt.Sprintf("state: {secret: %s=}", strings.Repeat("A", 43))})
	b := r.SignIn(t, "editor")
	settings, dir := r.Operator().Config().State, filepath.Join(t.TempDir(), "copy")
	_, err := state.Backup(t.Context(), settings, dir)
	testkit.Must(t, err)
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	testkit.Must(t, os.WriteFile(path, []byte(strings.Replace(top, "{", "{dir: "+dir+", ", 1)), 0o600))
	_, err = operator.ForCommand(path).MoveToPostgres(t.Context(), operator.Named("root"))
	testkit.Must(t, err)

	r.Gateway = gatewaytest.Start(t, r.Site, gatewaytest.Config{Agents: agents, Site: "sign_in: true", Top: top})
	b.URL = r.URL
	r.want(1, 1)
	r.is(b.Post(t, "/console/signout"), 303)
	r.want(0, 0)
}
