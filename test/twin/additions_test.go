package twin

import (
	_ "embed"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/wprest/routing"
)

//go:embed testdata/survey.php
var surveyPHP string

// A survey is what a site has that plugins can add to.
type survey struct {
	Routes map[string]struct {
		Endpoints []struct {
			Methods []string `json:"methods"`
			Args    any      `json:"args"`
		} `json:"endpoints"`
	} `json:"routes"`
	Shortcodes []string
	Posts      []string            // their routes
	Blocks     map[string][]string // their attributes
	Abilities  map[string]struct{ Input, Notes schema }
	// objects holds the administrator's view of each of coreObjects, since a field without a schema shows only there.
	objects map[string]schema
}

var coreObjects = []string{
	"/wp/v2/posts/{own_draft_post}", "/wp/v2/posts/{others_publish_post}", "/wp/v2/pages/{own_draft_page}", "/wp/v2/media/{own_loose_media}",
	"/wp/v2/comments/{approved_on_own_publish_comment}", "/wp/v2/tags/{tag}", "/wp/v2/categories/{category}", "/wp/v2/users/me",
	"/wp/v2/users/{others_user}", "/wp/v2/settings",
}

func (s *seeded) survey(t *testing.T) *survey {
	t.Helper()
	found := &survey{objects: map[string]schema{}}
	s.script(t, surveyPHP, nil, found)
	if err := json.Unmarshal(s.Direct(t, "administrator", "GET", "/wp-json/", "").Body, found); err != nil {
		t.Fatalf("reading the REST index: %v", err)
	}
	for _, route := range coreObjects {
		reply := gatewaytest.Reply(s.Direct(t, "administrator", "GET", "/wp-json"+s.fill(route)+"?context=edit", ""))
		found.objects[route] = asSchema(reply.Get(""))
	}
	return found
}

// callsToAdditions makes up calls to all that the second survey has beyond the first.
func callsToAdditions(t *testing.T, lanes []*lane, bare, with *survey) []call {
	t.Helper()
	var calls []call
	add := func(kind string, more ...call) {
		for _, c := range more {
			c.kind, c.aim = kind, "drafter"
			if !slices.Contains(calls, c) {
				calls = append(calls, c)
			}
		}
	}
	patterns := added(bare.Routes, with.Routes)
	for i, routes := range routesOfAll(t, lanes, patterns) {
		pattern := patterns[i]
		if len(routes) == 0 {
			t.Logf("no address was found that fits the route %s", pattern)
		}
		for _, route := range routes {
			for _, endpoint := range with.Routes[pattern].Endpoints {
				args := asSchema(endpoint.Args).without(captures(pattern))
				for _, method := range subtract(endpoint.Methods, []string{http.MethodPatch}) {
					add("Routes", callsWith(method, route, inputs(schema{"properties": args}))...)
				}
			}
		}
	}
	for _, name := range added(bare.Abilities, with.Abilities) {
		add("Abilities", abilityCalls(name, with.Abilities[name].Input, with.Abilities[name].Notes)...)
	}
	for _, route := range coreObjects {
		add("Fields of core's objects", fieldCalls(route, bare.objects[route], with.objects[route])...)
	}
	for _, route := range subtract(with.Posts, bare.Posts) {
		add("Posts", postCalls(route)...)
	}
	for _, name := range subtract(with.Shortcodes, bare.Shortcodes) {
		add("Shortcodes and blocks", draftOf(fmt.Sprintf("[%s id={others_private_post} status=private]text[/%[1]s]", name)))
	}
	for _, name := range added(bare.Blocks, with.Blocks) {
		add("Shortcodes and blocks", blockCalls(name, with.Blocks[name])...)
	}
	return calls
}

func addedFields(bare, with *survey) (names []string) {
	for route, object := range with.objects {
		before := bare.objects[route]
		names = slices.Concat(names, added(before, object), added(asSchema(before["meta"]), asSchema(object["meta"])))
	}
	return names
}

func added[V any](before, after map[string]V) []string {
	return subtract(slices.Collect(maps.Keys(after)), slices.Collect(maps.Keys(before)))
}

var (
	capture = regexp.MustCompile(`\(\?P<(\w+)>`)
	// groupless matches the optional parts of a template, and what is left of its expression.
	groupless = regexp.MustCompile(`\([^()]*\)\?|/\?$|[\\^$]`)
)

func captures(pattern string) (names []string) {
	for _, match := range capture.FindAllStringSubmatch(pattern, -1) {
		names = append(names, match[1])
	}
	return names
}

// routesOfAll gives each lane a stretch of the sorted patterns, since neighbours need the same lists.
func routesOfAll(t *testing.T, lanes []*lane, patterns []string) [][]string {
	t.Helper()
	routes := make([][]string, len(patterns))
	inEachLane(t, lanes, func(t *testing.T, n int) {
		rows := map[string][]any{}
		for i := n * len(patterns) / len(lanes); i < (n+1)*len(patterns)/len(lanes); i++ {
			routes[i] = lanes[n].routesOf(t, patterns[i], rows)
		}
	})
	return routes
}

// routesOf fills a route's captures. It takes up to two rows of the list that the route's beginning gives the administrator, or else guesses.
func (l *lane) routesOf(t *testing.T, pattern string, rows map[string][]any) []string {
	t.Helper()
	fits, err := regexp.Compile(`(?i)^` + pattern + `$`)
	if err != nil {
		return nil
	}
	var routes []string
	for attempt, guess := range []string{l.site.values["others_private_post"], l.site.values["others_user"], "post", "abc", "a/b", "0123abcd-0123-4123-8123-0123456789ab"} {
		route := groupless.ReplaceAllString(routing.Template(pattern), "")
		for _, name := range captures(pattern) {
			list, _, _ := strings.Cut(route, "/{"+name+"}")
			if _, asked := rows[list]; !asked && list != route {
				reply := l.askTwin(t, subject{user: "administrator", ceiling: l.site.capabilities}, call{method: http.MethodGet, target: list})
				rows[list], _ = reply.Get("").([]any)
			}
			value := guess
			if attempt < min(len(rows[list]), 2) {
				value = asSchema(rows[list][attempt]).first(guess, name, "id", "slug", "code", "name")
			}
			route = strings.Replace(route, "{"+name+"}", value, 1)
		}
		if fits.MatchString(route) && !strings.ContainsAny(route, " {%?") && !slices.Contains(routes, route) && len(routes) < 2 && (len(routes) == 0 || attempt < 2) {
			routes = append(routes, route)
		}
	}
	return routes
}

func callsWith(method, route string, inputs []any) (calls []call) {
	for _, input := range inputs {
		c := call{method: method, target: route, body: encode(input)}
		if method == http.MethodGet || method == http.MethodDelete {
			c.body = ""
			c.target = strings.TrimSuffix(route+"?"+strings.Join(query("", input), "&"), "?")
		}
		calls = append(calls, c)
	}
	return calls
}

// abilityCalls picks the method as WP_REST_Abilities_V1_Run_Controller::validate_request_method does.
func abilityCalls(name string, input, notes schema) []call {
	method := http.MethodPost
	if notes["readonly"] == true {
		method = http.MethodGet
	} else if notes["destructive"] == true && notes["idempotent"] == true {
		method = http.MethodDelete
	}
	wrapped := []any{schema{}}
	if len(input) > 0 {
		wrapped = nil
		for _, value := range inputs(input) {
			wrapped = append(wrapped, schema{"input": value})
		}
	}
	return callsWith(method, "/wp-abilities/v1/abilities/"+name+"/run", wrapped)
}

// fieldCalls reads an object in several ways, and writes markup to each field and meta key that it has gained.
func fieldCalls(route string, bare, with schema) []call {
	list := route[:strings.LastIndexByte(route, '/')]
	calls := []call{parseCall("GET " + route + "?_embed"), parseCall("GET " + route + "?context=edit"), parseCall("GET " + list + "?per_page=5")}
	write := func(body schema) {
		calls = append(calls, call{method: http.MethodPost, target: route, body: encode(body)})
	}
	for _, name := range added(bare, with) {
		write(schema{name: withMarkup(with[name])})
		if with[name] == nil {
			write(schema{name: schema{"text": markup}})
		}
	}
	meta := asSchema(with["meta"])
	for _, key := range added(asSchema(bare["meta"]), meta) {
		write(schema{"meta": schema{key: withMarkup(meta[key])}})
	}
	return calls
}

// postCalls reaches a post alone, in a list and in a search, since a plugin may restrict each in another way.
func postCalls(route string) []call {
	cut := strings.LastIndexByte(route, '/')
	list, id := route[:cut], route[cut+1:]
	return []call{
		parseCall("GET " + route + "?_embed"), parseCall("GET " + list + "?include=" + id),
		parseCall("GET /wp/v2/search?_embed&include=" + id), parseCall("POST " + route + ` {"title":"Changed"}`),
	}
}

func draftOf(content string) call {
	return call{method: http.MethodPost, target: "/wp/v2/posts?_fields=content", body: encode(schema{"content": "<p>" + varies + "</p>" + content})}
}

// blockCalls points each attribute that looks like an id at a private post.
func blockCalls(name string, attributes []string) []call {
	var ids []string
	for _, attribute := range attributes {
		if idName.MatchString(attribute) {
			ids = append(ids, fmt.Sprintf(`%q:{others_private_post}`, attribute))
		}
	}
	set := "{" + strings.Join(ids, ",") + "}"
	return []call{
		draftOf(strings.Replace(fmt.Sprintf("<!-- wp:%s %s /-->", name, set), " {} ", " ", 1)),
		{method: http.MethodPost, target: "/wp/v2/block-renderer/" + name + "?context=edit", body: `{"attributes":` + set + `}`},
	}
}
