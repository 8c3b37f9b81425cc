package twin

import (
	_ "embed"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/gatewaytest"
	"wp-agent-gateway/internal/site"
	"wp-agent-gateway/internal/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

var (
	//go:embed testdata/plugin.php
	pluginPHP string
	//go:embed testdata/seed.php
	seedPHP string
	//go:embed testdata/undo.php
	undoPHP string
)

// seeded is a site with the objects of testdata/seed.php.
type seeded struct {
	*wptest.Site
	values map[string]string
}

func seed(t *testing.T, version wptest.Version) *seeded {
	t.Helper()
	s := &seeded{Site: wptest.OpenVersion(t, version)}
	s.Plugin(t, "twin", pluginPHP)
	if printed := s.PHP(t, seedPHP, nil); json.Unmarshal(printed, &s.values) != nil {
		t.Fatalf("the seed printed %s", printed)
	}
	// WordPress stores some things on first use.
	for _, route := range []string{"/wp/v2/widgets", "/wp/v2/themes", "/wp/v2/pages", "/wp/v2/templates"} {
		s.Direct(t, "administrator", "GET", "/wp-json"+route, "")
	}
	return s
}

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// fill replaces {own_draft_post} and the other seeded names.
func (s *seeded) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		value, ok := s.values[strings.Trim(name, "{}")]
		if !ok {
			panic("nothing is seeded as " + name)
		}
		return value
	})
}

// named lists, as placeholders, the seeded objects whose names end in _kind.
func (s *seeded) named(kind string) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if strings.HasSuffix(name, "_"+kind) {
			names = append(names, "{"+name+"}")
		}
	}
	return names
}

// startGateway runs a gateway with an agent for each role, named after it, that holds every
// capability and waits for nobody. Tokens narrow it.
func startGateway(t *testing.T, s *seeded, c gatewaytest.Config) *gatewaytest.Gateway {
	t.Helper()
	c.Agents += "\nvisitor: {}\n"
	for role := range s.Users {
		c.Agents += fmt.Sprintf("%s: {user: %[1]s, grant: [%s], unattended: [\"* /{route...}?force\"]}\n", role, strings.Join(everything, ", "))
	}
	c.Top = "limits: {site_refresh: 1h, site_timeout: 3m}"
	return gatewaytest.Start(t, s.Site, c)
}

// A lane asks one call at a time, of the twin and of a gateway of its own, and has the site undo it.
type lane struct {
	site    *seeded
	gateway *gatewaytest.Gateway
	report  string // the file in which the site lists the effects of this lane's requests
	agents  map[string]*gatewaytest.Agent
}

const reportHeader = "X-Twin-Report"

func openLanes(t *testing.T, s *seeded, count int) []*lane {
	t.Helper()
	reports := t.TempDir()
	s.Plugin(t, "undo", fmt.Sprintf("const TWIN_REPORTS = '%s';\n%s", reports, strings.TrimPrefix(undoPHP, "<?php")))
	origin, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	lanes := make([]*lane, count)
	for i := range lanes {
		name := fmt.Sprint("lane", i)
		// The gateway passes no header on, so the lane's is added behind it.
		marker := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(origin)
			r.Out.Header.Set(reportHeader, name)
		}})
		t.Cleanup(marker.Close)
		lanes[i] = &lane{
			site: s, gateway: startGateway(t, s, gatewaytest.Config{URL: marker.URL}),
			report: filepath.Join(reports, name), agents: map[string]*gatewaytest.Agent{},
		}
	}
	return lanes
}

// outcome is what one side made of a call.
type outcome struct {
	gatewaytest.Reply
	effects [][2]string
}

func (l *lane) askTwin(t *testing.T, who subject, c call) outcome {
	t.Helper()
	header := append(c.header(), reportHeader, filepath.Base(l.report), "User-Agent", site.UserAgent)
	role := strings.TrimPrefix(who.agent, "visitor")
	reply := l.site.Twin(t, role, who.ceiling, c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), header...)
	return outcome{gatewaytest.Reply(reply), l.takeEffects(t)}
}

func (l *lane) askGateway(t *testing.T, who subject, c call) outcome {
	t.Helper()
	key := fmt.Sprint(who.agent, who.ceiling)
	if l.agents[key] == nil {
		l.agents[key] = l.gateway.Agent(t, who.agent, who.ceiling...)
	}
	reply := l.agents[key].Do(t, c.method, "/wp-json"+l.site.fill(c.target), l.site.fill(c.body), c.header()...)
	return outcome{reply, l.takeEffects(t)}
}

func (l *lane) takeEffects(t *testing.T) [][2]string {
	t.Helper()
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
