package site_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

type fault struct {
	name string
	// always is there before the gateway starts, and does no harm by itself.
	always, condition untidy.Condition
	reason            enforce.Reason
	cause             string
	status            int
	// phase is that of a write which meets the condition, and ran is whether WordPress then carries it out.
	phase audit.Phase
	ran   bool
	top   string
}

const takenForVisitor = "treats the gateway as a visitor"

func faults() []fault {
	const visitor, misbehaved, unavailable = takenForVisitor, enforce.SiteMisbehaved, enforce.SiteUnavailable
	answering := func(status int, body string, header ...string) untidy.Condition {
		return untidy.Behind(untidy.Answering(status, body, header...))
	}
	php := func(code string) untidy.Condition {
		return func(t testing.TB, s *untidy.Site) { s.Plugin(t, "fault", code) }
	}
	return []fault{
		{name: "stripped Authorization", condition: untidy.StrippedAuthorization, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "revoked password", condition: untidy.RevokedPassword, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "revoked, no-cache headers for nobody", always: untidy.NoCacheHeaders(false), condition: untidy.RevokedPassword, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "revoked, no-cache headers for all", always: untidy.NoCacheHeaders(true), condition: untidy.RevokedPassword, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "revoked, headers lost", always: untidy.UnbufferedBOM, condition: untidy.RevokedPassword, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "revoked, members only", always: untidy.MembersOnly(403), condition: untidy.RevokedPassword, reason: misbehaved, cause: visitor, phase: audit.Error},
		{name: "redirect", condition: untidy.Redirect, reason: misbehaved, cause: "redirect (status 307)", phase: audit.Unknown},
		{name: "firewall page", condition: untidy.Firewall(403), reason: misbehaved, cause: "HTML page (status 403)", phase: audit.Unknown},
		{name: "firewall page as a success", condition: untidy.Firewall(200), reason: misbehaved, cause: "HTML page (status 200)", phase: audit.Unknown},
		{name: "firewall JSON", condition: answering(200, `{"message":"Access denied"}`, "Content-Type", "application/json"), reason: misbehaved, cause: "not WordPress's", phase: audit.Unknown},
		{name: "unasked compression", condition: answering(200, "\x1b\x01", "Content-Encoding", "br"), reason: misbehaved, cause: `compressed with "br"`, phase: audit.Unknown},
		{name: "PHP notices", condition: untidy.Notices, reason: misbehaved, cause: "notice", phase: audit.Unknown, ran: true},
		{name: "PHP exits", condition: php(`add_filter('rest_pre_echo_response', fn(): never => exit());`), reason: misbehaved, cause: "is empty", phase: audit.Unknown, ran: true},
		{name: "PHP dies", condition: php(`ini_set('log_errors', '0'); add_filter('rest_post_dispatch', fn(): mixed => missing());`), reason: unavailable, cause: "status 500", phase: audit.Unknown, ran: true},
		{name: "maintenance", condition: untidy.Maintenance, reason: unavailable, cause: "maintenance mode", phase: audit.Error},
		{name: "maintenance page", condition: answering(503, "<h1>Briefly unavailable for scheduled maintenance.</h1>"), reason: unavailable, cause: "maintenance mode", phase: audit.Error},
		{name: "503 from a proxy", condition: answering(503, "<h1>Backend fetch failed</h1>"), reason: unavailable, cause: "status 503", phase: audit.Unknown},
		{name: "down", condition: untidy.Down, reason: unavailable, cause: "refused the connection", phase: audit.Error},
		{name: "reset in mid-reply", condition: untidy.Resets, reason: unavailable, cause: "before its reply was complete", phase: audit.Unknown, ran: true},
	}
}

// check makes a call that must meet the fault. phase is "" if the call must not be forwarded.
// It returns the check of the call's record, so that several calls can wait for one flush of the log.
func (f fault) check(t *testing.T, agent *gatewaytest.Agent, phase audit.Phase, method, target, body string) func(*testing.T) {
	t.Helper()
	reply := agent.Do(t, method, target, body)
	message := reply.Text("message")
	if reply.Reason() != f.reason || reply.Status != cmp.Or(f.status, http.StatusBadGateway) || !strings.Contains(message, f.cause) {
		t.Fatalf("%s %s: %v, want %s and %q", method, target, reply, f.reason, f.cause)
	}
	unknown := phase == audit.Unknown
	if strings.Contains(message, "may have happened") != unknown || strings.Contains(message, "Nothing was changed") == unknown {
		t.Errorf("%s %s with the phase %q says: %s", method, target, phase, message)
	}
	return func(t *testing.T) {
		records := agent.Gateway.Records(t, reply)
		if got := records[len(records)-1].Phase; got != phase {
			t.Errorf("%s %s is recorded as %q, want %q", method, target, got, phase)
		}
	}
}

func created(t *testing.T, wp *untidy.Site) int {
	t.Helper()
	n := len(wp.Rows(t, "SELECT ID FROM wp_posts WHERE post_title = 'New' AND post_type = 'post'"))
	wp.Exec(t, "DELETE FROM wp_posts WHERE post_title = 'New'")
	return n
}

func (f fault) run(t *testing.T, wp *untidy.Site) {
	if f.always != nil {
		f.always(t, wp)
	}
	agent := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, URL: wp.Front, Top: f.top}).Agent(t, "writer")
	var recordChecks []func(*testing.T)
	check := func(t *testing.T, phase audit.Phase, method, target, body string) {
		recordChecks = append(recordChecks, f.check(t, agent, phase, method, target, body))
	}
	during := func(name string, calls func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			f.condition(t, wp)
			calls(t)
		})
		// Only the user can read a draft, so this is a whole recovery.
		testkit.Eventually(t, "recovery", func() bool { return agent.Do(t, "GET", posts+"/{own_draft_post}", "").Status == http.StatusOK })
	}
	during("from the start", func(t *testing.T) {
		check(t, "", "POST", posts, `{"title":"New"}`)
		if n := created(t, wp); n != 0 {
			t.Errorf("%d posts were created", n)
		}
	})
	during("a read", func(t *testing.T) { check(t, audit.Error, "GET", posts+"?context=edit", "") })
	if f.cause != takenForVisitor {
		during("a read as a visitor", func(t *testing.T) { check(t, audit.Error, "GET", posts, "") })
	}
	during("a look-up", func(t *testing.T) {
		check(t, "", "PUT", posts+"/{own_publish_post}", `{"title":"New"}`)
	})
	during("a write", func(t *testing.T) {
		check(t, f.phase, "POST", posts, `{"title":"New"}`)
		if n := created(t, wp); n > 1 || n == 1 != f.ran {
			t.Errorf("%d posts were created", n)
		}
	})
	for _, checkRecord := range recordChecks {
		checkRecord(t)
	}
}

func TestAFaultIsNamedAndPasses(t *testing.T) {
	wp := untidy.Open(t)
	for _, f := range faults() {
		t.Run(f.name, func(t *testing.T) { f.run(t, wp) })
	}
}

func TestASiteThatHangsTimesOut(t *testing.T) {
	fault{
		condition: untidy.Hangs, reason: enforce.SiteUnavailable, cause: "limits.site_timeout", status: http.StatusGatewayTimeout,
		phase: audit.Unknown, top: "limits: {site_timeout: 1s}",
	}.run(t, untidy.Open(t))
}

func TestARedirectIsNotFollowed(t *testing.T) {
	wp := untidy.Open(t)
	untidy.Redirect(t, wp)
	gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, URL: wp.Front}).Agent(t, "writer").Refused(t, enforce.SiteMisbehaved, "GET", posts, "")
	if requests := wp.Requests(t); len(requests) > 0 {
		t.Errorf("the redirect's target got %v", requests)
	}
}

func TestAHiddenUserMustBeDeclared(t *testing.T) {
	wp := untidy.Open(t)
	untidy.RemovedUsers(t, wp)
	agent := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer}).Agent(t, "writer")
	if reply := agent.Refused(t, enforce.SiteMisbehaved, "POST", posts, `{"title":"New"}`); !strings.Contains(reply.Text("message"), "hides /wp/v2/users/me") {
		t.Errorf("got %v", reply)
	}
}

// A reused connection that closes without a byte of reply is what makes Go's transport try again.
func TestTheTransportNeverRepeatsAWrite(t *testing.T) {
	wp := untidy.Open(t)
	agent := gatewaytest.Start(t, wp.Site, gatewaytest.Config{
		Agents: writer, URL: wp.Front, Site: `routes: [{match: "GET /lab/v1/purge", requires: [read], write: true}]`,
	}).Agent(t, "writer")
	wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if r.Method == http.MethodGet && !strings.Contains(r.RequestURI, "purge") {
			origin.ServeHTTP(w, r)
			return
		}
		origin.ServeHTTP(httptest.NewRecorder(), r)
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	})
	for _, call := range [][3]string{
		{"POST", "/wp/v2/posts", `{"title":"New"}`},
		{"DELETE", "/wp/v2/posts/{own_draft_post}", ""},
		{"GET", "/lab/v1/purge", ""},
	} {
		agent.Allowed(t, "GET", posts, "")
		wp.Requests(t)
		reply := agent.Do(t, call[0], "/wp-json"+call[1], call[2], "Idempotency-Key", call[0])
		arrivals := 0
		for _, r := range wp.Requests(t) {
			if r.EffectiveMethod == call[0] && r.Route == wp.Expand(call[1]) {
				arrivals++
			}
		}
		if arrivals != 1 || reply.Text("data.outcome") != "unknown" {
			t.Errorf("%q arrived %d times, and gave %v", call, arrivals, reply)
		}
	}
}

// Here the credential's own test passes, and only the call meets the fault.
func TestSomethingThatAnswersOnlySomeCallsIsNotBelieved(t *testing.T) {
	wp := untidy.Open(t)
	agent := gatewaytest.Start(t, wp.Site, gatewaytest.Config{Agents: writer, URL: wp.Front}).Agent(t, "writer")
	forPosts := func(t *testing.T, method string, layer untidy.Layer) {
		wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
			if strings.Contains(r.RequestURI, "/wp/v2/posts") && (method == "" || method == r.Method) {
				layer(w, r, origin)
			} else {
				origin.ServeHTTP(w, r)
			}
		})
	}
	t.Run("a cache that ignores the random parameter", func(t *testing.T) {
		stale := wp.Expand(`{"id":{own_publish_post},"type":"post","author":1,"status":"draft"}`)
		forPosts(t, "GET", untidy.Answering(200, stale, "Content-Type", "application/json", "X-Robots-Tag", "noindex"))
		agent.Refused(t, enforce.CapabilityNotPermitted, "PUT", posts+"/{own_publish_post}", `{"title":"New"}`)
	})
	t.Run("a firewall's JSON", func(t *testing.T) {
		forPosts(t, "POST", untidy.Answering(200, `{"message":"Access denied"}`, "Content-Type", "application/json"))
		fault{reason: enforce.SiteMisbehaved, cause: "not WordPress's"}.check(t, agent, audit.Unknown, "POST", posts, `{"title":"New"}`)(t)
	})
	t.Run("a stripped header", func(t *testing.T) {
		forPosts(t, "", func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
			r.Header.Del("Authorization")
			origin.ServeHTTP(w, r)
		})
		fault{reason: enforce.SiteMisbehaved, cause: "visitor"}.check(t, agent, audit.Error, "GET", posts+"?context=edit", "")(t)
	})
}
