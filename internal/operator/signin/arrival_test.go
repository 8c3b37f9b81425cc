package signin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/audit"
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
	r.Site.Plugin(t, "basic", fmt.Sprintf(`add_filter('determine_current_user', fn ($user) => ($_SERVER['PHP_AUTH_PW'] ?? '') === 'a login password' ? %d : $user, 15);`, r.Site.Users["editor"].ID))
	r.refused(b, r.with(begin(), "user_login", "editor", "password", "a login password"), 403, "did not confirm")
	r.Site.Plugin(t, "basic", ``)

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

	refusals := func() (named []string) {
		for _, record := range r.records() {
			if record.Action == "console.signin" && record.Decision == audit.Deny && record.OperatorUserID == r.Site.Users[record.Operator].ID {
				_, why, _ := strings.Cut(record.Detail, "because the ")
				named = append(named, fmt.Sprintf("%s: %.12s", record.Operator, why))
			}
		}
		return named
	}
	testkit.Equal(t, "the records", refusals(), []string{"editor: password is ", "editor: password is ", "subscriber: user can edi", "subscriber: user can edi"})
	for range 4 {
		b.Get(t, r.with(begin(), "user_login", "subscriber", "password", r.Site.Users["subscriber"].Password))
	}
	testkit.Equal(t, "records, of which one user gets five at once", len(refusals()), 7)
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
	r.Site.Exec(t, "UPDATE wp_users SET user_login = 'agent-manual' WHERE user_login = 'contributor'")
	r.Site.Exec(t, `UPDATE wp_options SET option_value = REPLACE(option_value, 's:11:"contributor"', 's:14:"gateway-manual"') WHERE option_name = 'wp_user_roles'`)
	r.Site.Exec(t, `UPDATE wp_usermeta SET meta_value = REPLACE(meta_value, 's:11:"contributor"', 's:14:"gateway-manual"') WHERE meta_key = 'wp_capabilities'`)
	r.refused(b, b.Approve(t, r.Site, "agent-manual", login), 403, "created for an agent")

	// A login is no mark.
	r.Site.Exec(t, "UPDATE wp_users SET user_login = 'agent-smith' WHERE user_login = 'author'")
	r.SignIn(t, "agent-smith")
}

func TestAnAgentCannotMakeItselfAPassword(t *testing.T) {
	r := start(t, gatewaytest.Config{Agents: `all: {user: administrator, grant: [manage_options, edit_users, list_users, create_users, promote_users]}
watched: {user: administrator, mode: observe}
` + agents})
	asker := r.Agent(t, "asker")
	asker.Refused(t, "capability_not_permitted", "POST", "/wp-json/wp/v2/users", `{"username": "mine", "email": "mine@example.org", "password": "one that I know"}`)
	asker.Refused(t, "capability_not_permitted", "POST", fmt.Sprint("/wp-json/wp/v2/users/", r.Site.Users["editor"].ID), `{"password": "one that I know"}`)
	for _, name := range []string{"all", "watched"} {
		agent := r.Agent(t, name)
		for _, target := range []string{"/wp-json/wp/v2/users/me/application-passwords", r.passwordsOf("editor"), "/?rest_route=/wp/v2/users/1/Application-Passwords"} {
			agent.Refused(t, "never_allowed", "POST", target, `{"name": "mine"}`)
		}
		agent.Refused(t, "never_allowed", "POST", "/wp-admin/authorize-application.php", `approve=1`)
		for _, body := range []string{`{"password": "one that I know"}`, `{"email": "mine@example.org"}`} {
			agent.Refused(t, "never_allowed", "POST", "/wp-json/wp/v2/users/me", body)
		}
		r.is(agent.Do(t, "GET", "/console/", ""), 401, "Sign in with WordPress")
		r.is(agent.Do(t, "GET", "/console/connections", "", "Cookie", "gateway_person="+agent.Token), 401, "Sign in with WordPress")
	}
}

func TestAPasswordThatGetsNoAnswerIsDeletedAllTheSame(t *testing.T) {
	r := start(t, gatewaytest.Config{})
	b := r.browser()

	// One browser never comes back, and another comes back after the site has moved.
	b.Approve(t, r.Site, "editor", login)
	callback := b.Approve(t, r.Site, "editor", login)
	var asked atomic.Int32
	moved := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if user, _, _ := request.BasicAuth(); user == "editor" {
			asked.Add(1)
		}
	}))
	defer moved.Close()
	r.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: "sign_in: true", URL: moved.URL})
	r.refused(b, callback, 403, "has been used")
	testkit.Equal(t, "passwords sent to the new address", asked.Load(), 0)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents, Site: "sign_in: true"})

	// The next sign-in deletes both once they are old. It spares another installation's, and one that is on its way.
	other := gatewaytest.NewBrowser(gatewaytest.Start(t, r.Site, gatewaytest.Config{Agents: agents, Site: "sign_in: true"}).URL)
	other.Approve(t, r.Site, "editor", login)
	age := func() {
		r.Site.Exec(t, `UPDATE wp_usermeta SET meta_value = REGEXP_REPLACE(meta_value, '"created";i:[0-9]+', '"created";i:1000') WHERE meta_key = '_application_passwords'`)
	}
	age()
	young := b.Approve(t, r.Site, "editor", login)
	r.want(4, 0)
	r.is(b.Get(t, b.Approve(t, r.Site, "editor", login)), 303)
	r.want(3, 1)
	age()
	r.is(b.Get(t, young), 303)
	r.want(2, 1)
	testkit.Equal(t, "signed in", r.signedIn(b), true)
	testkit.Equal(t, "the user's own password", r.Site.Direct(t, "editor", "GET", "/wp-json/wp/v2/users/me", "").Status, 200)

	callback = b.Approve(t, r.Site, "editor", login)
	r.Reconfigure(t, gatewaytest.Config{Agents: agents})
	r.is(b.Get(t, callback), 303)
	testkit.Eventually(t, "the deletion without sign_in", func() bool { return r.counts() == [2]int{1, 0} })
	testkit.Equal(t, "a made-up callback", b.Get(t, "/console/callback?state=x").Reason(), b.Get(t, "/other").Reason())
}
