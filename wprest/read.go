package wprest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Limits bounds what Read accepts. A zero admits nothing, except where a field names a
// default, as any field added later will.
type Limits struct {
	Body   int64 // bytes of JSON or form fields
	Upload int64 // bytes of files
	Depth  int   // levels of nesting
	Pairs  int   // pairs in the query, and in a form
	Values int   // names and values in a JSON body; 0 means 100,000
	// SpoolDir holds uploads, in files without a name, until the call is closed.
	SpoolDir string
	// Spool, unless nil, is asked before each piece of an upload is written there, so that
	// a caller can bound the disk that many requests use together. Read returns its error.
	Spool func(bytes int) error
}

func (l Limits) tooDeep() error {
	return Refuse(ErrTooLarge, "The request is nested more than %d levels deep (limits.depth).", l.Depth)
}

// Read reads a request strictly. The caller closes the call. An error is one of
// this package's kinds, unless an upload could not be spooled.
func Read(r *http.Request, limits Limits) (*Call, error) {
	// Java offers h2c on every plain-HTTP request, and carries on without it.
	for _, protocol := range r.Header["Upgrade"] {
		if protocol != "h2c" {
			return nil, Refuse(ErrNotREST, "Protocol upgrades are never allowed.")
		}
	}
	if !IsMethod(r.Method) {
		return nil, Refuse(ErrNotREST, "The REST API has no method %.20q.", r.Method)
	}
	// RawPath is empty unless it says something that the usual escaping does not.
	route, err := routeInPath(cmp.Or(r.URL.RawPath, r.URL.EscapedPath()))
	if err != nil {
		return nil, err
	}
	if err := countValues(r.Context(), r.URL.RawQuery, limits); err != nil {
		return nil, err
	}
	call := &Call{Method: r.Method, Route: route}
	if call.Params, err = ReadPairs(r.URL.RawQuery, limits); err != nil {
		return nil, err
	}
	if err = call.takeMethod(r.Header["X-Http-Method-Override"]); err != nil {
		return nil, err
	}
	if !call.Reads() && call.Method != http.MethodDelete {
		call.InQuery = slices.Sorted(maps.Keys(call.Params))
	}
	if err = call.readBody(r, limits); err == nil {
		err = call.takeReserved()
	}
	if err != nil {
		call.Close()
		return nil, err
	}
	return call, nil
}

// takeMethod applies _method and the override header, as WP_REST_Server::serve_request does.
func (c *Call) takeMethod(overrides []string) error {
	if c.Params.Has("_method") {
		method, _ := c.Params.Text("_method")
		overrides = append([]string{method}, overrides...)
	}
	for i, override := range overrides {
		override = strings.ToUpper(override)
		if !IsMethod(override) {
			return Refuse(ErrInvalid, "The method override %.20q is not a method.", override)
		}
		overridable := i == 0 && (c.Method == http.MethodPost || c.Method == http.MethodGet)
		if override != c.Method && !overridable {
			return Refuse(ErrAmbiguous, "The request names two methods, %s and %s.", c.Method, override)
		}
		c.Method = override
	}
	return nil
}

// takeReserved removes the parameters that steer WordPress itself, from
// whichever source they came, so that none can come alive when the call is
// written in another spelling.
func (c *Call) takeReserved() error {
	if method, _ := c.Params.Text("_method"); c.Params.Has("_method") && strings.ToUpper(method) != c.Method {
		return Refuse(ErrAmbiguous, "The request names two methods, %s and %.20q.", c.Method, method)
	}
	if c.Params.Has("rest_route") {
		text, _ := c.Params.Text("rest_route")
		if !strings.HasPrefix(text, "/") {
			return Refuse(ErrNotREST, "rest_route must be a route that starts with a slash.")
		}
		route, err := CleanRoute(text)
		if err != nil {
			return err
		}
		if c.Route != "" && !strings.EqualFold(c.Route, route) {
			return Refuse(ErrAmbiguous, "The path names the route %.120q, and rest_route names %.120q.", c.Route, route)
		}
		c.Route = route
	}
	if c.Route == "" {
		return errOutside()
	}
	if c.Params.Has("_jsonp") {
		return Refuse(ErrInvalid, "_jsonp is not supported. Ask for plain JSON.")
	}
	c.Envelope = c.Params.Has("_envelope")
	for _, name := range []string{"_method", "rest_route", "_envelope", NonceParam} {
		delete(c.Params, name)
	}
	// _embed and _locale go to the query wherever they came from.
	c.InQuery = slices.DeleteFunc(c.InQuery, func(name string) bool { return !c.Params.Has(name) || name == "_embed" || name == "_locale" })
	if len(c.InQuery) == 0 {
		c.InQuery = nil
	} else if c.isCore() {
		c.InQuery, c.fromQuery = nil, c.InQuery
	}
	return nil
}

func (l Limits) uploadTooLarge() error {
	return Refuse(ErrTooLarge, "The upload is larger than %d bytes (limits.upload).", l.Upload)
}
