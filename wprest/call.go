// Package wprest reads a request as a WordPress REST call, and writes a call
// as a request.
//
// WordPress takes the route, the method and each parameter from several places,
// in an order of its own, after PHP has rewritten their names. This package does
// not imitate that. It accepts the forms that real clients use, refuses a request
// whose sources disagree, and sends the site a request written afresh, so that
// what was judged is what runs. It holds no policy.
package wprest

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Call is one REST call: one method, one route and one value for each parameter.
type Call struct {
	Method string
	// Route is printable ASCII, such as /wp/v2/posts/4. As under /wp-json/,
	// percent-escapes in it stay undecoded.
	Route  string
	Params Params
	Files  []File
	// InQuery names the parameters of a plugin's write that came in the query
	// alone, and stay there: plugins, unlike core, give the place a meaning.
	InQuery []string
	// EmptyJSON marks a write whose body was JSON without a parameter. A plugin can tell that from no body.
	EmptyJSON bool
	// Envelope is WordPress's _envelope: the caller wants the status and the
	// headers inside the body. It is never sent on.
	Envelope bool

	// fromQuery is InQuery for a write on a core route, until [Call.KeepInQuery] has sorted it out.
	fromQuery []string
}

// KeepInQuery leaves in the query those parameters of a write on a core route that came there, and that the route
// does not declare. A plugin may read one from $_GET, as those for languages do.
func (c *Call) KeepInQuery(isDeclared func(name string) bool) {
	for _, name := range c.fromQuery {
		if !isDeclared(name) {
			c.InQuery = append(slices.Clip(c.InQuery), name)
		}
	}
	c.fromQuery = nil
}

// Get returns the read of a route, with parameters as [Texts] takes them.
func Get(route string, pairs ...string) *Call {
	return &Call{Method: http.MethodGet, Route: route, Params: Texts(pairs...)}
}

// Reads reports whether the method is one that only asks.
func (c *Call) Reads() bool {
	return c.Method == http.MethodGet || c.Method == http.MethodHead || c.Method == http.MethodOptions
}

// With returns a copy of the call with some parameters replaced. A nil value
// removes its parameter.
func (c *Call) With(params Params) *Call {
	changed := *c
	changed.Params = make(Params, len(c.Params)+len(params))
	maps.Copy(changed.Params, c.Params)
	maps.Copy(changed.Params, params)
	maps.DeleteFunc(changed.Params, func(_ string, v jsontext.Value) bool { return v == nil })
	return &changed
}

// Clone returns a copy that shares no changeable memory with the call. The files'
// content is shared, so close only one of the two.
func (c *Call) Clone() *Call {
	clone := c.With(nil)
	for name, value := range clone.Params {
		clone.Params[name] = value.Clone()
	}
	clone.Files, clone.InQuery = slices.Clone(c.Files), slices.Clone(c.InQuery)
	return clone
}

// Close releases the call's uploaded files.
func (c *Call) Close() {
	for _, file := range c.Files {
		if closer, ok := file.Content.(io.Closer); ok {
			_ = closer.Close()
		}
	}
}

// isCore reports whether the route lies in a namespace of WordPress's own.
func (c *Call) isCore() bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(c.Route, "/")), "/")
	return slices.Contains([]string{"", "wp", "batch", "oembed", "wp-abilities", "wp-block-editor", "wp-site-health"}, first)
}

// IsMethod reports whether the REST API has a method of that name.
func IsMethod(method string) bool {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions,
		http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		return true
	}
	return false
}
