package twin

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/test/gatewaytest"
)

// A lane asks one call at a time, of the twin and of a gateway of its own, and has the site undo it.
type lane struct {
	site    *seeded
	gateway *gatewaytest.Gateway
	report  string // the file in which the site lists the effects of this lane's requests
	agents  map[string]*gatewaytest.Agent
	// described holds the users that the gateway knows already.
	described map[string]bool

	mu     sync.Mutex
	public [][]byte // the site's replies to what the gateway has asked as a visitor
}

const reportHeader = "X-Twin-Report"

// openLanes ends the seeding: it marks every text, and has the site undo the lanes' calls.
func (s *seeded) openLanes(t *testing.T) []*lane {
	t.Helper()
	s.PHP(t, markPHP+strings.TrimPrefix(datesPHP, "<?php"), nil)
	s.reports = t.TempDir()
	s.Plugin(t, "undo", fmt.Sprintf("const TWIN_REPORTS = '%s';\n%s", s.reports, strings.TrimPrefix(undoPHP, "<?php")))
	return s.moreLanes(t)
}

// moreLanes starts further gateways, which have the site's rules as they are now. Only one set of lanes can work at a time.
func (s *seeded) moreLanes(t *testing.T) []*lane {
	t.Helper()
	origin, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	lanes := make([]*lane, laneCount)
	for i := range lanes {
		name := fmt.Sprint("lane", i)
		l := &lane{site: s, report: filepath.Join(s.reports, name), agents: map[string]*gatewaytest.Agent{}, described: map[string]bool{}}
		// The gateway passes no header on, so the lane's is added behind it.
		relay := httptest.NewServer(&httputil.ReverseProxy{ModifyResponse: l.keepIfPublic, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(origin)
			r.Out.Header.Set(reportHeader, name)
		}})
		t.Cleanup(relay.Close)
		l.gateway = startGateway(t, s, gatewaytest.Config{URL: relay.URL})
		lanes[i] = l
	}
	return lanes
}

// inEachLane works in all the lanes at once.
func inEachLane(t *testing.T, lanes []*lane, work func(t *testing.T, i int)) {
	t.Helper()
	var group sync.WaitGroup
	for i := range lanes {
		group.Go(func() { t.Run(fmt.Sprint("lane", i), func(t *testing.T) { work(t, i) }) })
	}
	group.Wait()
}

// keepIfPublic keeps a reply that anyone could have had: its request had no credential, and no post's password.
func (l *lane) keepIfPublic(reply *http.Response) error {
	if reply.Request.Header.Get("Authorization") != "" || reply.Request.URL.Query().Has("password") {
		return nil
	}
	body, err := io.ReadAll(reply.Body)
	reply.Body.Close()
	reply.Body = io.NopCloser(bytes.NewReader(body))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.public = append(l.public, body)
	return err
}

func (l *lane) takePublic() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	public := l.public
	l.public = nil
	return public
}

// outcome is what one side made of a call.
type outcome struct {
	gatewaytest.Reply
	effects [][2]string
	public  [][]byte // what the site showed the gateway as a visitor
}

func (l *lane) askTwin(t *testing.T, who subject, c call) outcome {
	t.Helper()
	// Plugins look at these headers, which the gateway sends.
	header := append(c.header(), reportHeader, filepath.Base(l.report), "User-Agent", site.UserAgent, "Accept", "application/json")
	if !who.isRole {
		header = append(header, "X-Lab-Ceiling", strings.Join(who.ceiling, ","))
	} else if who.borrows() {
		l.changeRole(t, who.user, who.name)
	}
	reply := l.site.Direct(t, strings.TrimPrefix(who.user, "visitor"), c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), header...)
	return outcome{Reply: gatewaytest.Reply(reply), effects: l.takeEffects(t)}
}

// changeRole stores another role for a user, until the end of the lane's next call. The user keeps its objects.
func (l *lane) changeRole(t *testing.T, user, role string) {
	t.Helper()
	change := fmt.Sprintf(`UPDATE wp_usermeta SET meta_value = 'a:1:{s:%d:"%s";b:1;}' WHERE meta_key = 'wp_capabilities' AND user_id = %d`,
		len(role), role, l.site.Users[user].ID)
	if err := os.WriteFile(l.report+".redo", []byte(base64.StdEncoding.EncodeToString([]byte(change))+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

// agent returns the subject's client. Its first call has the user described, which is no part of any comparison.
func (l *lane) agent(t *testing.T, who subject) *gatewaytest.Agent {
	t.Helper()
	only := who.ceiling
	if who.isRole {
		only = nil
	}
	key := fmt.Sprint(who.agent(), only)
	if l.agents[key] == nil {
		l.agents[key] = l.gateway.Agent(t, who.agent(), only...)
	}
	if !l.described[who.user] {
		l.described[who.user] = true
		l.agents[key].Allowed(t, http.MethodGet, "/wp-json/wp/v2/types/post", "")
		l.takeEffects(t)
		l.takePublic()
	}
	return l.agents[key]
}

// askGateway accepts the call if it is held, and then asks again for its result.
func (l *lane) askGateway(t *testing.T, who subject, c call) outcome {
	t.Helper()
	agent := l.agent(t, who)
	ask := func() gatewaytest.Reply {
		return agent.Do(t, c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), c.header()...)
	}
	reply := ask()
	if reply.Reason() == enforce.ApprovalRequired {
		id := reply.Text("data.approval.id")
		switch decided, err := l.gateway.Operator().Accept(t.Context(), operator.Named("twin"), id); {
		case decided == nil:
			t.Fatalf("accepting %v: %v", c, err)
		case decided.Status == approval.Pending:
			// The site has failed, and the gateway would keep the call for another try.
			if _, err := l.gateway.Operator().Reject(t.Context(), operator.Named("twin"), id, ""); err != nil {
				t.Fatal(err)
			}
			reply = gatewaytest.Reply{Status: http.StatusInternalServerError}
		default:
			reply = ask()
		}
	}
	return outcome{Reply: reply, effects: l.takeEffects(t), public: l.takePublic()}
}

// takeEffects ends a call, so that the site forgets its changes.
func (l *lane) takeEffects(t *testing.T) [][2]string {
	t.Helper()
	if err := os.RemoveAll(l.report + ".redo"); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(l.report)
	if os.IsNotExist(err) {
		return nil // no request reached the site
	}
	if err != nil || os.Remove(l.report) != nil {
		t.Fatalf("taking %s: %v", l.report, err)
	}
	var effects [][2]string
	for line := range strings.Lines(string(text)) {
		var effect [2]string
		if err := json.Unmarshal([]byte(line), &effect); err != nil {
			t.Fatalf("the site reported %q: %v", line, err)
		}
		effects = append(effects, effect)
	}
	return effects
}
