package twin

import (
	"bytes"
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

	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/test/gatewaytest"
)

// A lane asks one call at a time, of the twin and of a gateway of its own, and has the site undo it.
type lane struct {
	site    *seeded
	gateway *gatewaytest.Gateway
	report  string // the file in which the site lists the effects of this lane's requests
	agents  map[string]*gatewaytest.Agent

	mu     sync.Mutex
	public [][]byte // the site's replies to what the gateway has asked as a visitor
}

const reportHeader = "X-Twin-Report"

// openLanes ends the seeding: it marks every text, and has the site undo the lanes' calls.
func (s *seeded) openLanes(t *testing.T) []*lane {
	t.Helper()
	s.PHP(t, markPHP+strings.TrimPrefix(datesPHP, "<?php"), nil)
	reports := t.TempDir()
	s.Plugin(t, "undo", fmt.Sprintf("const TWIN_REPORTS = '%s';\n%s", reports, strings.TrimPrefix(undoPHP, "<?php")))
	origin, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	lanes := make([]*lane, laneCount)
	for i := range lanes {
		name := fmt.Sprint("lane", i)
		l := &lane{site: s, report: filepath.Join(reports, name), agents: map[string]*gatewaytest.Agent{}}
		// The gateway passes no header on, so the lane's is added behind it.
		relay := httptest.NewServer(&httputil.ReverseProxy{ModifyResponse: l.keepIfPublic, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(origin)
			r.Out.Header.Set(reportHeader, name)
		}})
		t.Cleanup(relay.Close)
		l.gateway = startGateway(t, s, gatewaytest.Config{URL: relay.URL})
		// The site describes itself now, while it has nothing else to do.
		l.askGateway(t, subjects[0], parseCall("GET /wp/v2/types/post"))
		lanes[i] = l
	}
	return lanes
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
	role := strings.TrimPrefix(who.agent, "visitor")
	reply := l.site.Twin(t, role, who.ceiling, c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), header...)
	return outcome{Reply: gatewaytest.Reply(reply), effects: l.takeEffects(t)}
}

func (l *lane) askGateway(t *testing.T, who subject, c call) outcome {
	t.Helper()
	key := fmt.Sprint(who.agent, who.ceiling)
	if l.agents[key] == nil {
		l.agents[key] = l.gateway.Agent(t, who.agent, who.ceiling...)
	}
	reply := l.agents[key].Do(t, c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), c.header()...)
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
