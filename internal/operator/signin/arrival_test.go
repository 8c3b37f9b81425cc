package signin_test

import (
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/internal/operator/ownuser"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
)

func TestTheCallbackBelievesOnlyTheSiteAndKeepsNoTrace(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	b := r.browser()
	page := b.Authorization(t, r.Site, "editor", login)
	r.want(0, 0)
	callback := b.Answer(t, r.Site, page, "approve")
	password := regexp.MustCompile(`password=(\w+)`).FindStringSubmatch(callback)[1]
	email := r.Site.Rows(t, "SELECT user_email FROM wp_users WHERE user_login = 'editor'")[0][0]
	// WordPress's script sends the password in groups.
	reply := b.Get(t, r.with(callback, "site_url", r.Site.URL+"/elsewhere", "user_login", email, "password", password[:4]+" "+password[4:]))
	h := reply.Header
	testkit.Equal(t, "the reply", []string{h.Get("Location"), h.Get("Cache-Control"), h.Get("Referrer-Policy")}, []string{"/console/", "no-store", "no-referrer"})
	r.want(1, 1)
	record := r.records()[0]
	testkit.Equal(t, "the record", []any{record.Action, record.Operator, record.OperatorUserID, record.Site}, []any{"console.signin", "editor", r.Site.Users["editor"].ID, "blog"})
	testkit.Equal(t, "the logs hold the password", strings.Contains(r.Log()+r.auditText(), password[4:]), false)

	// The state has been used, so approving again starts no session, and leaves no password.
	again := b.Get(t, b.Answer(t, r.Site, page, "approve"))
	testkit.Equal(t, "a second approval", []string{again.Header.Get("Location"), again.Header.Get("Set-Cookie")}, []string{"/console/", ""})
	r.want(1, 1)
	b.CSRF = gatewaytest.HiddenFields(b.Get(t, "/console/approvals/apr_none")).Get("csrf")
	r.is(b.Post(t, "/console/signout"), 303)
	r.refused(b, b.Answer(t, r.Site, page, "approve"), 403, "has been used")
	r.want(0, 0)
}

func TestARefusalLeavesNoPasswordAndDeletesNoOther(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	b := r.browser()
	r.refused(r.browser(), b.Approve(t, r.Site, "editor", login), 403, "another browser")
	r.refused(b, b.Answer(t, r.Site, b.Authorization(t, r.Site, "editor", login), "reject"), 401, "did not approve")
	r.refused(b, "/console/callback?state=made-up&user_login=editor&password=x", 403, "has been used")
	r.want(0, 0)

	begin := func() string {
		page, err := url.Parse(b.Get(t, login).Header.Get("Location"))
		testkit.Must(t, err)
		return page.Query().Get("success_url")
	}
	before := r.Site.Fingerprint(t)
	for _, password := range []string{r.Site.Users["editor"].Password, "wrong", r.Agent(t, "asker").Token} {
		r.refused(b, r.with(begin(), "user_login", "editor", "password", password), 403, "did not confirm")
	}
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)

	late := b.Approve(t, r.Site, "editor", login)
	query, _ := url.ParseQuery(late[strings.Index(late, "?")+1:])
	attempt, _ := signin.OpenAttempt(r.State, query.Get("state"))
	attempt.Expires = time.Now().Unix()
	state, err := attempt.Seal(r.State)
	testkit.Must(t, err)
	r.refused(b, r.with(late, "state", state), 403, "took too long")

	r.refused(b, b.Approve(t, r.Site, "subscriber", login), 403, "cannot edit or manage anything")
	r.Site.Exec(t, "UPDATE wp_usermeta SET meta_value = 'a:0:{}' WHERE meta_key = 'wp_capabilities' AND user_id = ?", r.Site.Users["subscriber"].ID)
	r.refused(b, b.Approve(t, r.Site, "subscriber", login), 403, "cannot edit or manage anything")
	r.want(0, 0)
}

func TestAFailureAtAnyStepLeavesNoPassword(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	b := r.browser()

	callback := b.Approve(t, r.Site, "editor", login)
	r.Site.Plugin(t, "fault", `http_response_code(503); exit;`)
	r.refused(b, callback, 502, "could not be completed")
	r.want(1, 1)
	r.Site.Plugin(t, "fault", ``)
	testkit.Must(t, r.Operator().TidyPeople(t.Context(), time.Now().Add(time.Minute)))
	r.want(0, 0)

	// The second password is made, and the reply that holds it is lost.
	r.Site.Plugin(t, "fault", `add_action('rest_after_insert_application_password', function () { http_response_code(502); exit; });`)
	r.refused(b, b.Approve(t, r.Site, "editor", login), 502, "could not be completed")
	r.want(0, 0)

	// A double click in WordPress makes two passwords, and the browser brings one.
	r.Site.Plugin(t, "fault", ``)
	page := b.Authorization(t, r.Site, "editor", login)
	b.Answer(t, r.Site, page, "approve")
	r.is(b.Get(t, b.Answer(t, r.Site, page, "approve")), 303)
	r.want(1, 1)

	r.Site.Plugin(t, "fault", `add_filter('wp_is_application_passwords_available', '__return_false', 99);`)
	r.is(b.Get(t, login), 503, "Application passwords are turned off")
}

func TestAUserThatTheGatewayCreatedIsRefused(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	// Another machine makes the user, and this gateway never hears of its agent.
	cfg := *r.Operator().Config()
	cfg.State.Dir = t.TempDir()
	admin, err := ownuser.SignIn(t.Context(), &cfg, cfg.Sites["blog"], "administrator", r.Site.Users["administrator"].Password)
	testkit.Must(t, err)
	defer admin.Close()
	admin.Announce = func(_, _, _ string) error { return nil }
	_, err = admin.Ensure(t.Context(), ownuser.Wish{Agent: "writer", Role: "editor"})
	testkit.Must(t, err)

	b := r.browser()
	rename := func(from, to string) {
		r.Site.Exec(t, "UPDATE wp_usermeta SET meta_value = REPLACE(meta_value, ?, ?) WHERE meta_key = '_application_passwords'", from, to)
	}
	rename("wp-agent-gateway", "renamed-password")
	r.refused(b, b.Approve(t, r.Site, "agent-writer", login), 403, "created for an agent")
	rename("renamed-password", "wp-agent-gateway")
	r.Site.Exec(t, "UPDATE wp_users SET user_email = 'writer@example.org' WHERE user_login = 'agent-writer'")
	r.refused(b, b.Approve(t, r.Site, "agent-writer", login), 403, "created for an agent")
	rename("wp-agent-gateway", "renamed-password")
	testkit.Must(t, os.CopyFS(r.State.Dir, os.DirFS(cfg.State.Dir)))
	r.refused(b, b.Approve(t, r.Site, "agent-writer", login), 403, "created for an agent")
	r.want(0, 0)

	// A login is no mark, and nor is being borrowed.
	r.Site.Exec(t, "UPDATE wp_users SET user_login = 'agent-smith' WHERE user_login = 'author'")
	r.SignIn(t, "agent-smith")
	r.SignIn(t, "administrator")
}

func TestAnAgentCannotMakeItselfAPassword(t *testing.T) {
	r := start(t, gatewaytest.Config{Agents: `all: {user: administrator, grant: [manage_options, edit_users, list_users, create_users, promote_users]}
watched: {user: administrator, mode: observe}`})
	for _, name := range []string{"all", "watched"} {
		agent := r.Agent(t, name)
		for _, target := range []string{"/wp-json/wp/v2/users/me/application-passwords", r.passwordsOf("editor"), "/?rest_route=/wp/v2/users/1/Application-Passwords"} {
			agent.Refused(t, "never_allowed", "POST", target, `{"name": "mine"}`)
		}
		agent.Refused(t, "never_allowed", "POST", "/wp-admin/authorize-application.php", `approve=1`)
		r.is(agent.Do(t, "GET", "/console/", ""), 401, "Sign in with WordPress")
	}
}

func TestALongWayBackDoesNotTravelThroughWordPress(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	b, next := r.browser(), "/activity?about="+strings.Repeat("%2F", 600)
	begin := r.with(login, "next", next)
	if address := b.Get(t, begin).Header.Get("Location"); len(address) > 1200 {
		t.Errorf("the address has %d bytes", len(address))
	}
	testkit.Equal(t, "the way on", b.Get(t, b.Approve(t, r.Site, "editor", begin)).Header.Get("Location"), "/console"+next)
}
