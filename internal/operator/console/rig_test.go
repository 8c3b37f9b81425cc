package console_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator/console"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(wptest.Main(m))
}

const agents = `asker: {user: administrator, grant: [edit_posts, delete_posts], grant_with_approval: [publish_posts], deny: [upload_files], tools: {allow: [post.update_many]}}
writer: {user: administrator, grant: [edit_posts], budgets: [{limit: 9, per: 1h}]}`

// rig is a gateway, and a console on it with a clock that a test can move.
type rig struct {
	*gatewaytest.Gateway
	t        testing.TB
	handler  http.Handler
	ahead    atomic.Int64
	stopping atomic.Bool
	work     sync.WaitGroup
}

func start(t testing.TB, top string) *rig {
	t.Helper()
	return startBefore(t, wptest.Open(t), top)
}

func startBefore(t testing.TB, site *wptest.Site, top string) *rig {
	t.Helper()
	r := &rig{Gateway: gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents, Top: top}), t: t}
	r.handler = console.New(console.Options{Operator: r.Operator(), Log: slog.New(slog.DiscardHandler), Now: r.now, Go: r.work.Go, Stopping: r.stopping.Load})
	t.Cleanup(r.work.Wait)
	return r
}

func (r *rig) now() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }

// browser sends its header with each request.
type browser struct {
	*rig
	ctx    context.Context
	header http.Header
	csrf   string
}

func (r *rig) stranger() *browser { return &browser{rig: r, ctx: r.t.Context(), header: http.Header{}} }

func (r *rig) newCode() string {
	code, err := signin.Link.New(r.t.Context(), r.State.Store, "on-call", r.now())
	testkit.Must(r.t, err)
	return code
}

func (r *rig) signIn() *browser {
	r.t.Helper()
	v := r.stranger()
	cookie, _, _ := strings.Cut(v.post("/signin", "code", r.newCode()).is(http.StatusSeeOther).header.Get("Set-Cookie"), ";")
	v.header.Set("Cookie", cookie)
	v.csrf = v.get("/").find(`name="csrf" value="(\w+)"`)[0]
	return v
}

func (v *browser) get(target string) page { return v.send(http.MethodGet, target, nil) }

// post sends the CSRF token, and pairs of name and value.
func (v *browser) post(target string, fields ...string) page {
	form := url.Values{"csrf": {v.csrf}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return v.send(http.MethodPost, target, strings.NewReader(form.Encode()))
}

func (v *browser) send(method, target string, body io.Reader) page {
	request, recorder := httptest.NewRequestWithContext(v.ctx, method, target, body), httptest.NewRecorder()
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	v.handler.ServeHTTP(recorder, request)
	return page{v.t, method + " " + target, recorder.Code, recorder.Header(), recorder.Body.String()}
}

type page struct {
	t      testing.TB
	name   string
	status int
	header http.Header
	html   string
}

func (p page) is(status int, texts ...string) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: status %d, want %d:\n%.4000s", p.name, p.status, status, p.html)
	}
	for _, text := range texts {
		if !strings.Contains(p.html, text) {
			p.t.Errorf("%s: no %q in:\n%.6000s", p.name, text, p.html)
		}
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.html, text) {
			p.t.Errorf("%s has %q", p.name, text)
		}
	}
	return p
}

// find returns the first group of each match.
func (p page) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.html, -1) {
		found = append(found, match[1])
	}
	return found
}

func (p page) location() string {
	p.t.Helper()
	return p.is(http.StatusSeeOther).header.Get("Location")
}

// hold has a call held, and returns its page's path.
func (r *rig) hold(method, target, body string) string {
	r.t.Helper()
	return "/approvals/" + r.Agent(r.t, "asker").Refused(r.t, "approval_required", method, target, body).Text("data.approval.id")
}

// actions lists what operators did, as "who action".
func (r *rig) actions() string {
	var all []string
	for entry, err := range audit.List(r.t.Context(), r.State.AuditDir, audit.Filter{}) {
		if testkit.Must(r.t, err); entry.Action != "" {
			all = append(all, entry.Operator+" "+entry.Action)
		}
	}
	return strings.Join(all, ", ")
}

func (r *rig) posts(where string) string {
	return r.Site.Rows(r.t, "SELECT COUNT(*) FROM wp_posts WHERE post_type = 'post' AND "+where)[0][0]
}
