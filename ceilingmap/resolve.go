package ceilingmap

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// Bind matches each call to its route. applyRules returns what each needs, and assumes the worst
// of any fact that the session lacks. Several calls are the items of a batch: each must then be
// permitted whether or not those before it succeed.
func (s *Session) Bind(calls ...*wprest.Call) (applyRules func() []*Resolved, err error) {
	matches := make([]*routing.Match, len(calls))
	for i, call := range calls {
		matches[i], err = s.Index.Bind(call)
		if err != nil && s.never(call) == "" {
			return nil, err
		}
	}
	objects := make([]string, len(calls))
	for i, call := range calls {
		objects[i] = Object(call)
	}
	return func() []*Resolved {
		requirements := make([]*Resolved, len(calls))
		for i, call := range calls {
			s.earlierWrites = nil
			for j, object := range objects[:i] {
				if object != "" && object == objects[i] {
					s.earlierWrites = append(s.earlierWrites, calls[j])
				}
			}
			requirements[i] = s.resolve(call, matches[i], true)
			requirements[i].changesAgain = objects[i] != "" && slices.Contains(objects[i+1:], objects[i])
			requirements[i].Never = cmp.Or(s.neverAsRoute(call), requirements[i].Never)
		}
		s.foreseen, s.earlierWrites, s.sequence, s.lastChanges = nil, nil, nil, nil
		return requirements
	}, nil
}

// Foresee returns what a call that nobody has made would need: one behind a
// link or an Allow header. A read of one object includes the right to see it. Use it within [Session.WithFacts].
func (s *Session) Foresee(call *wprest.Call) *Resolved {
	requirement := s.ForeseeRoute(call)
	if rows := requirement.Rows; rows != nil && rows.one != 0 {
		requirement.Needs = append(requirement.Needs, rows.Need(rows.one, ""))
	}
	return requirement
}

// ForeseeRoute is Foresee without the right to see the object, for one that a visitor has been shown.
func (s *Session) ForeseeRoute(call *wprest.Call) *Resolved {
	match, err := s.Index.Bind(call)
	if err != nil {
		return &Resolved{Requirement: Requirement{Never: err.Error()}}
	}
	return s.resolve(call, match, false)
}

// resolution is the work on one call. The rules are its methods.
type resolution struct {
	*Session
	Resolved
	call   *wprest.Call
	params wprest.Params
	match  *routing.Match // nil for a route that the index lacks
	// actual is set for a call that is about to run, whose object is looked up afresh.
	actual bool
	// rule names the rule being applied.
	rule string
	// kind is that of a core route's objects. public has their rows as a visitor gets them, and unrendered as they are stored.
	kind               *objectKind
	public, unrendered *rowSet
	// own is nil unless a pack has said which fields of the route are its plugin's.
	own ownFields
	// markupIsListed is set once a rule has said which parameters are HTML.
	markupIsListed bool
	markup         addedMarkup
}

func (s *Session) resolve(call *wprest.Call, match *routing.Match, actual bool) *Resolved {
	r := &resolution{Session: s, call: call, params: call.Params, match: match, actual: actual}
	r.Methods = sameMethods(call.Method, match)
	if match != nil {
		r.Template = match.Template
	}
	r.Never = s.never(call)
	if r.Never != "" {
		return &r.Resolved
	}
	isCore := r.applyCoreRule()
	r.applyRouteRules(isCore)

	if len(r.Rules) == 0 {
		r.leaveUnmapped()
	} else {
		r.applySurplusRules(isCore)
	}
	// An ability's method follows from its annotations, which have been read already.
	if call.Method == http.MethodDelete && r.Tool == nil {
		r.Write, r.Dangerous = true, true
		r.Permanent = r.Permanent || r.params.Bool("force")
	}
	r.countFaults()
	for i, need := range r.Needs {
		need.AnyOf = r.onNetwork(need.AnyOf)
		r.Needs[i] = r.concealed(need)
	}
	r.describeChanges()
	return &r.Resolved
}

// leaveUnmapped is for a call that no rule covers.
func (r *resolution) leaveUnmapped() {
	call, match := r.call, r.match
	r.Write = !call.Reads() || r.OwnUser != nil && r.sharesHandlerWithWrites()
	r.Unmapped = fmt.Sprintf("No rule says what %s %s needs. If it exists, an operator can add under the site's routes: "+
		`- {match: "%s %s", requires: [CAPABILITY]}`, call.Method, call.Route, r.Methods[0], r.template())
	if match != nil {
		r.Opaque = !r.evadesRule()
		return
	}
	// A write to a route that the index lacks is most likely a typing error, and not worth a person's time.
	r.Opaque = !r.Write
	if collection := coreCollection.FindString(call.Route); collection != "" && !r.Knows(collection) {
		r.Missing = jsontext.Value(noRoute)
	}
}

// sharesHandlerWithWrites reports whether a GET runs the same PHP as a method that writes.
func (r *resolution) sharesHandlerWithWrites() bool {
	writes := func(method string) bool { return !(&wprest.Call{Method: method}).Reads() }
	return r.match != nil && r.call.Method != http.MethodOptions && slices.ContainsFunc(r.match.Methods, writes)
}

// evadesRule reports whether the call's handler has a rule that this spelling misses, as with a slash in a capture.
func (r *resolution) evadesRule() bool {
	for prefix := range routing.Prefixes(r.call.Route) {
		for _, rule := range r.rules.routes[prefix] {
			forHandler := func(method string) bool { return rule.pattern.Matches(method, r.match.Template) }
			if rule.When == "" && rule.WhenSent == nil && rule.pattern.Fits(r.match.Template) && slices.ContainsFunc(r.match.Methods, forHandler) {
				return true
			}
		}
	}
	return false
}

// coreCollection matches the start of a route that core has, and that security plugins remove.
var coreCollection = regexp.MustCompile(`^/wp/v2/(users|comments|media|posts|pages|categories|tags|search|settings|plugins|themes)\b`)

// noRoute is the error of WP_REST_Server::match_request_to_handler.
const noRoute = `{"code":"rest_no_route","message":"No route was found matching the URL and request method.","data":{"status":404}}`

// sameMethods lists the methods that a rule for this call may have been written with.
func sameMethods(method string, match *routing.Match) []string {
	if method == http.MethodHead {
		return []string{http.MethodGet}
	}
	methods := []string{method}
	editable := []string{http.MethodPost, http.MethodPut, http.MethodPatch}
	if match != nil && slices.Contains(editable, method) {
		for _, other := range editable {
			if other != method && slices.Contains(match.Methods, other) {
				methods = append(methods, other)
			}
		}
	}
	return methods
}

func (r *resolution) template() string { return cmp.Or(r.Template, r.call.Route) }

// use starts to apply a rule.
func (r *resolution) use(rule string) {
	r.rule = rule
	r.Rules = append(r.Rules, rule)
}

func (r *resolution) need(action string, c caps) {
	if len(c) != 1 || len(c[0]) > 0 {
		r.Needs = append(r.Needs, Need{Action: action, AnyOf: c, Rule: r.rule})
	}
}

func (r *resolution) set(name string, value jsontext.Value) {
	if r.Set == nil {
		r.Set = wprest.Params{}
	}
	r.Set[name] = value
}

// id reads a number from the path. One too large for PHP is 0, which no object has.
func (r *resolution) id(capture string) int64 {
	id, err := strconv.ParseInt(r.match.Captures[capture], 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// differs reports whether a parameter was sent with a value other than the given ones.
func (r *resolution) differs(name string, from ...string) bool {
	text, ok := r.params.Text(name)
	return !r.params.Empty(name) && (!ok || !slices.Contains(from, text))
}

// overrides is differs for a parameter with a default, which even an empty value replaces.
func (r *resolution) overrides(name, fallback string) bool {
	text, _ := r.params.Text(name)
	return r.params.Has(name) && !strings.EqualFold(text, fallback)
}

func (r *resolution) editContext() bool { return r.differs("context", "view", "embed") }

// namesAnotherUser reports whether a parameter holds a user id other than the acting user's.
func (r *resolution) namesAnotherUser(name string) bool {
	id, plain := r.params.Int(name)
	return !r.params.Empty(name) && (!plain || id != 0 && id != r.UserID)
}

// postParam returns the post that a parameter names, or nil.
func (r *resolution) postParam(name string) *post {
	id, ok := r.params.Int(name)
	if !ok {
		return nil
	}
	return r.posts.get(id, "")
}
