package console_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/test/testkit"
)

func TestALinkSurvivesPreviewsAndSignsInOnce(t *testing.T) {
	r := start(t, "")
	code := r.newCode()
	for range 2 {
		testkit.Equal(t, "a preview's cookie", r.stranger().get("/signin?code="+code).is(200, "on-call").header.Get("Set-Cookie"), "")
	}
	var winners atomic.Int32
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			if r.stranger().post("/signin", "code", code).header.Get("Set-Cookie") != "" {
				winners.Add(1)
			}
		})
	}
	all.Wait()
	testkit.Equal(t, "sessions", winners.Load(), 1)
	r.stranger().get("/signin?code="+code).is(401, "has been used", "gateway console")
	testkit.Equal(t, "the record", r.actions(), "on-call console.signin")
}

func TestLinksAndSessionsEnd(t *testing.T) {
	r := start(t, "")
	code, stays, leaves := r.newCode(), r.signIn(), r.signIn()
	leaves.post("/signout").is(303)
	leaves.get("/").is(401)
	r.ahead.Store(int64(10 * time.Minute))
	r.stranger().post("/signin", "code", code).is(401, "has expired")
	stays.get("/").is(200)
	r.ahead.Store(int64(12 * time.Hour))
	stays.get("/").is(401)

	code, stays = r.newCode(), r.signIn()
	testkit.Must(t, r.State.Store.DeleteConsoleKeys(t.Context()))
	stays.get("/").is(401)
	r.stranger().post("/signin", "code", code).is(401)
}

func TestTheStateHoldsNoLinkOrSession(t *testing.T) {
	r := start(t, "")
	code := r.newCode()
	_, session, _ := strings.Cut(r.signIn().header.Get("Cookie"), "=")
	var state []byte
	for _, pattern := range []string{"gateway.db*", "audit/*"} {
		paths, err := filepath.Glob(filepath.Join(filepath.Dir(r.State.AuditDir), pattern))
		testkit.Must(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			testkit.Must(t, err)
			state = append(state, content...)
		}
	}
	for text, want := range map[string]bool{"sessionon-call": true, code: false, session: false} {
		testkit.Equal(t, "the state holds "+text, bytes.Contains(state, []byte(text)), want)
	}
}

func TestOnlyASessionWithItsOwnTokenAndOriginActs(t *testing.T) {
	r := start(t, "")
	approval, token := r.hold("POST", "/wp-json/wp/v2/posts", `{"title": "Held", "status": "publish"}`), r.Agent(t, "asker").Token
	operator, other := r.signIn(), r.signIn()
	cookie, before := operator.header.Get("Cookie"), r.Site.Fingerprint(t)
	for _, row := range []struct {
		name, csrf string
		header     http.Header
		status     int
	}{
		{"nobody", operator.csrf, http.Header{}, 401},
		{"an agent's token", operator.csrf, http.Header{"Authorization": {"Bearer " + token}, "Cookie": {"gateway_session=" + token}}, 401},
		{"a link for a cookie", operator.csrf, http.Header{"Cookie": {"gateway_session=" + r.newCode()}}, 401},
		{"no CSRF token", "", http.Header{"Cookie": {cookie}}, 403},
		{"another session's CSRF token", other.csrf, http.Header{"Cookie": {cookie}}, 403},
		{"another port", operator.csrf, http.Header{"Cookie": {cookie}, "Sec-Fetch-Site": {"same-site"}}, 403},
		{"another origin, over plain HTTP", operator.csrf, http.Header{"Cookie": {cookie}, "Origin": {"http://other.example"}}, 403},
	} {
		t.Log(row.name)
		v := &browser{r, t.Context(), row.header, row.csrf}
		for _, action := range []string{approval + "/accept", approval + "/reject", "/agents/asker/suspend", "/agents/asker/resume", "/undo", "/undo/x", "/signout"} {
			v.post(action).is(row.status)
		}
		if row.status == 401 {
			for _, path := range []string{"/", approval, "/agents", "/activity", "/changes", "/undo/x"} {
				v.get(path).is(401).lacks("asker")
			}
		}
	}
	r.stranger().post("/signin", "code", token).is(401)
	operator.get(approval + "/accept").is(404)
	operator.get(approval).is(200, `id="accept"`)
	testkit.Equal(t, "the database", r.Site.Fingerprint(t), before)
	testkit.Equal(t, "the record", r.actions(), "on-call console.signin, on-call console.signin")
}

func TestTheCookieAndTheLinksFollowTheConsolesAddress(t *testing.T) {
	for top, want := range map[string][3]string{
		"": {"gateway_session", "Path=/; Max-Age=43200; HttpOnly; SameSite=Lax", "/"},
		"admin: {url: https://ops.example.com/gateway}": {"__Host-gateway_session", "Path=/; Max-Age=43200; HttpOnly; Secure; SameSite=Lax", "/gateway/"},
	} {
		t.Run(want[0], func(t *testing.T) {
			r := start(t, top)
			reply := r.stranger().post("/signin", "code", r.newCode())
			name, rest, _ := strings.Cut(reply.header.Get("Set-Cookie"), "=")
			_, attributes, _ := strings.Cut(rest, "; ")
			testkit.Equal(t, "the cookie and the way on", [3]string{name, attributes, reply.location()}, want)
			r.signIn().get("/").is(200, `href="`+want[2]+`agents"`, `href="`+want[2]+`static/console.css"`)
		})
	}
}

func TestEveryAnswerHasThePolicyAndNoScript(t *testing.T) {
	r := start(t, "")
	r.handler = r.Admin()
	v := r.signIn()
	for path, status := range map[string]int{
		"/": 200, "/agents": 200, "/activity": 200, "/changes": 200, "/static/console.css": 200, "/signin": 401,
		"/approvals/apr_none": 404, "/undo/none": 404, "/templates/layout.html": 404, "/static/": 404,
		"/activity?since=ever": 400, "/activity?decision=maybe": 400, "/activity?before=noon": 400, "/changes?agent=%zz": 400,
	} {
		p := v.get(path).is(status).lacks("<script", "<style", " style=", "://")
		testkit.Equal(t, path, p.header.Get("Content-Security-Policy"), "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		testkit.Equal(t, path, p.header.Get("Cache-Control")+" "+p.header.Get("Referrer-Policy"), "no-store same-origin")
	}
	v.post("/signout", "padding", strings.Repeat("x", 64<<10)).is(400, "larger than 64 KiB")
}
