// Package routing matches calls against a site's routes, and against the patterns that operators write.
//
// It does no I/O and holds no policy. The index finds the handler that WordPress would run, and
// a route that Go's expressions cannot follow matches nothing. A look-up by prefix misses no match.
package routing

import (
	"errors"
	"iter"
	"net/http"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Index is a site's routes, and tells which one WordPress will dispatch a call to.
type Index struct {
	routes     []*Route
	namespaces []string         // in the order of their registration
	byPrefix   map[string][]int // by the literal segments that a route starts with
}

// Route is one registered route.
type Route struct {
	// Template is the route with each capture written as {name}.
	Template  string
	Namespace string
	endpoints []endpoint
	capture   capturer
}

type endpoint struct{ methods, args []string }

// Match is a call's place in the index.
type Match struct {
	*Route
	Captures map[string]string
	// Methods are those that reach the same handler as the call's own.
	Methods []string
}

// ParseIndex reads the reply to GET /, which must be valid JSON.
func ParseIndex(reply jsontext.Value) (*Index, error) {
	index := &Index{byPrefix: map[string][]int{}}
	for _, member := range rawjson.Members(rawjson.At(reply, "routes")) {
		pattern, fields := member.Name, rawjson.Members(member.Value)
		route := &Route{Template: Template(pattern), Namespace: rawjson.String(fields.Get("namespace"))}
		route.capture = capturerOf(pattern, route.Template)
		for handler := range rawjson.Elements(fields.Get("endpoints")) {
			e := endpoint{methods: rawjson.Strings(rawjson.At(handler, "methods"))}
			for _, arg := range rawjson.Members(rawjson.At(handler, "args")) {
				e.args = append(e.args, arg.Name)
			}
			route.endpoints = append(route.endpoints, e)
		}
		if route.Namespace != "" && !slices.Contains(index.namespaces, route.Namespace) {
			index.namespaces = append(index.namespaces, route.Namespace)
		}
		prefix := literalPrefix(pattern)
		index.byPrefix[prefix] = append(index.byPrefix[prefix], len(index.routes))
		index.routes = append(index.routes, route)
	}
	if len(index.routes) == 0 {
		return nil, errors.New("the REST index lists no routes")
	}
	return index, nil
}

// literalPrefix returns the whole segments that every match of the pattern starts with.
func literalPrefix(pattern string) string {
	if hasAlternatives(pattern) {
		return ""
	}
	pattern = strings.ToLower(pattern)
	special := strings.IndexAny(pattern, `\.+*?()|[]{}^$`)
	if special < 0 {
		return pattern
	}
	// A quantifier would apply to the character before it, which may be the slash.
	if strings.IndexByte("*?{", pattern[special]) >= 0 {
		special = max(special-1, 0)
	}
	return pattern[:max(strings.LastIndexByte(pattern[:special], '/'), 0)]
}

// hasAlternatives finds a | outside any group, after which the pattern starts afresh.
func hasAlternatives(pattern string) bool {
	if !strings.Contains(pattern, "|") {
		return false
	}
	tree, err := syntax.Parse(`^`+pattern+`$`, syntax.Perl)
	return err == nil && tree.Op == syntax.OpAlternate
}

// Template rewrites a route's regular expression with {name} for each named group.
func Template(pattern string) string {
	var out strings.Builder
	for {
		before, group, found := strings.Cut(pattern, "(?P<")
		name, _, _ := strings.Cut(group, ">")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString("{" + name + "}")
		pattern = afterGroup(group)
	}
}

// afterGroup returns what follows the parenthesis that closes an open group.
func afterGroup(text string) string {
	depth, inClass := 1, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '(' && !inClass:
			depth++
		case c == ')' && !inClass:
			depth--
			if depth == 0 {
				return text[i+1:]
			}
		}
	}
	return ""
}

// Routes yields every route, in the site's order.
func (x *Index) Routes() iter.Seq[*Route] { return slices.Values(x.routes) }

// Methods lists the methods that the route answers.
func (r *Route) Methods() []string {
	methods := make([]string, 0, 8)
	for _, e := range r.endpoints {
		methods = append(methods, e.methods...)
	}
	return methods
}

// Find returns the handler that WP_REST_Server::match_request_to_handler would
// choose, or nil. OPTIONS matches any route.
func (x *Index) Find(method, route string) *Match {
	if method == http.MethodHead {
		method = http.MethodGet
	}
	r := x.dispatch(method, route)
	if r == nil {
		return nil
	}
	return &Match{Route: r, Captures: r.capture.from(route), Methods: r.endpointFor(method).methods}
}

// Route returns the first of the site's routes that matches, with any method, or nil.
func (x *Index) Route(route string) *Route { return x.dispatch(http.MethodOptions, route) }

func (x *Index) dispatch(method, route string) *Route {
	candidates := make([]int, 0, 32)
	for prefix := range Prefixes(route) {
		candidates = append(candidates, x.byPrefix[prefix]...)
	}
	slices.Sort(candidates)
	first := func(eligible func(*Route) bool) *Route {
		for _, i := range candidates {
			if r := x.routes[i]; eligible(r) && r.endpointFor(method) != nil && r.capture(route, nil) {
				return r
			}
		}
		return nil
	}
	// If any namespace starts the route, WordPress tries only those that do, one after another.
	named := false
	for _, namespace := range x.namespaces {
		if strings.HasPrefix(strings.TrimPrefix(route, "/"), namespace) {
			named = true
			if r := first(func(r *Route) bool { return r.Namespace == namespace }); r != nil {
				return r
			}
		}
	}
	if named {
		return nil
	}
	return first(func(*Route) bool { return true })
}

func (r *Route) endpointFor(method string) *endpoint {
	for i, e := range r.endpoints {
		if method == http.MethodOptions || slices.Contains(e.methods, method) {
			return &r.endpoints[i]
		}
	}
	return nil
}

// Bind finds the call's handler and makes the call agree with it. A parameter
// named like a part of the path would replace that part in WordPress, so it must
// say the same. The route takes the site's own spelling.
func (x *Index) Bind(call *wprest.Call) (*Match, error) {
	match := x.Find(call.Method, call.Route)
	if match == nil {
		return nil, nil
	}
	// Namespaces are compared by case, so the site's spelling may lead to another handler.
	if route := match.respelling(call.Route); route != call.Route && strings.EqualFold(route, call.Route) {
		if respelled := x.Find(call.Method, route); respelled != nil {
			call.Route, match = route, respelled
		}
	}
	for name, inPath := range match.Captures {
		if text, _ := call.Params.Text(name); call.Params.Has(name) && wprest.Unpadded(text) != wprest.Unpadded(inPath) {
			return nil, wprest.Refuse(wprest.ErrAmbiguous, "The path gives %s as %.80q, and a parameter gives it another value.", name, inPath)
		}
	}
	for name := range match.Captures {
		delete(call.Params, name)
	}
	call.KeepInQuery(func(name string) bool { return name == "_fields" || slices.Contains(match.Args(), name) })
	return match, nil
}

// respelling returns the site's spelling of the route, if that may differ in case.
func (m *Match) respelling(route string) string {
	if strings.ToLower(route) == route && strings.ToLower(m.Template) == m.Template {
		return route
	}
	route = m.Template
	for name, inPath := range m.Captures {
		route = strings.Replace(route, "{"+name+"}", inPath, 1)
	}
	return route
}

// Args names the parameters that the route's handlers declare.
func (r *Route) Args() []string {
	var args []string
	for _, e := range r.endpoints {
		args = append(args, e.args...)
	}
	return args
}

// Declares reports whether the route's handler for the method lists the parameter.
func (r *Route) Declares(method, param string) bool {
	e := r.endpointFor(method)
	return e != nil && slices.Contains(e.args, param)
}
