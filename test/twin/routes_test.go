package twin

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

func (s *seeded) index(t *testing.T) *routing.Index {
	t.Helper()
	index, err := routing.ParseIndex(s.Direct(t, "administrator", "GET", "/wp-json/", "").Body)
	if err != nil {
		t.Fatal(err)
	}
	return index
}

// handler names what the site dispatches a call to, or "" if this version has no such route.
func (s *seeded) handler(index *routing.Index, c call) string {
	if match := index.Find(c.method, s.fill(c.route())); match != nil {
		return c.method + " " + match.Template
	}
	return ""
}

// routed drops the calls for which this version has no route.
func (s *seeded) routed(index *routing.Index, calls []call) []call {
	return slices.DeleteFunc(calls, func(c call) bool { return s.handler(index, c) == "" })
}

// complete fits the table to a version. It drops the calls that have no route, and repeats
// a route's first call with each kindred method that the table does not use on it.
func (s *seeded) complete(index *routing.Index) []call {
	calls := s.routed(index, s.table(callsText))
	covered := map[string]bool{"": true}
	for _, c := range calls {
		covered[s.handler(index, c)] = true
	}
	kindred := map[string][]string{"GET": {"HEAD", "OPTIONS"}, "POST": {"PUT", "PATCH"}}
	for _, c := range calls {
		for _, method := range kindred[c.method] {
			other := c
			if other.method = method; !covered[s.handler(index, other)] {
				covered[s.handler(index, other)] = true
				calls = append(calls, other)
			}
		}
	}
	return calls
}

func TestEveryCoreRouteAndMethodHasARuleAndACallInTheTable(t *testing.T) {
	for _, version := range []wptest.Version{wptest.Latest, wptest.V68, wptest.V61} {
		t.Run(string(version), func(t *testing.T) {
			s := seed(t, version)
			index := s.index(t)
			examples := map[string]call{}
			for _, c := range slices.Backward(s.complete(index)) {
				examples[s.handler(index, c)] = c
			}
			hasRule := s.ruleFinder(t)
			walked := 0
			for route := range index.Routes() {
				if strings.HasPrefix(route.Template, "/lab/") {
					continue // a plugin's
				}
				for _, method := range route.Methods() {
					if version == wptest.V61 && isShadowed(index, method, route) {
						continue
					}
					walked++
					if c, ok := examples[method+" "+route.Template]; !ok {
						t.Errorf("testdata/calls.txt has no call for %s %s", method, route.Template)
					} else if !hasRule(c) {
						t.Errorf("no rule covers %s %s", method, route.Template)
					}
				}
			}
			t.Logf("WordPress %s has %d routes and methods", s.Version, walked)
			if walked < 150 || hasRule(parseCall("GET /lab/v1/stats")) {
				t.Error("the walk cannot be trusted: it saw few routes, or took a plugin's route for mapped")
			}
		})
	}
}

// ruleFinder tells whether a rule, or the never-list, covers a call's route and method.
func (s *seeded) ruleFinder(t *testing.T) func(call) bool {
	t.Helper()
	cfg, err := config.Load(startGateway(t, s, gatewaytest.Config{}).ConfigPath)
	if err != nil {
		t.Fatal(err)
	}
	blog, err := account.NewSite(cfg.Sites["blog"], cfg.Limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(blog.Close)
	client := blog.Account(cfg.Sites["blog"].Users["administrator"])
	rules, err := client.Map(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return func(c call) bool {
		session := rules.Begin(client, func(string) bool { return false }, time.Now())
		r := session.Foresee(&wprest.Call{Method: c.method, Route: s.fill(c.route())})
		return r.Mapped() || strings.HasPrefix(r.Never, "Application passwords")
	}
}

// isShadowed finds the history routes of templates on 6.1, whose calls the template's own route takes first.
func isShadowed(index *routing.Index, method string, route *routing.Route) bool {
	match := index.Find(method, placeholder.ReplaceAllString(route.Template, "123"))
	return strings.HasPrefix(route.Template, "/wp/v2/template") && match != nil && match.Template != route.Template
}
