// Package oauth is the door of the OAuth 2.1 authorization server, which exists while some agent has connect.
//
// It reads each endpoint's request, and writes what the [Server] makes of it in OAuth's form. It makes no call
// to a site, and keeps no state but the counts of requests. Its refusals are counted, and not recorded.
package oauth

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

const (
	authorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token" //nolint:gosec // a path, not a credential
	registerPath  = "/oauth/register"
	revokePath    = "/oauth/revoke"
	keysPath      = "/oauth/jwks"
)

const (
	// maxForm has room for a registered client's id, and for an assertion that repeats it twice.
	maxForm = 32 << 10
	// patience is a little less than a hosted client waits for a refresh.
	patience = 25 * time.Second
)

// Server takes the actions that the endpoints ask for. An error that is no *grant.Error may pass.
type Server interface {
	RegisterClient(oauthclient.Client) (id string, err error)
	SealAuthorization(grant.Authorization) (request string, err error)
	// ConnectionOf returns "" for a text that is no secret of a connection's.
	ConnectionOf(ctx context.Context, secret string) (id string, err error)
	Exchange(context.Context, grant.Exchange) (*grant.Tokens, error)
	Disconnect(ctx context.Context, id string, client grant.Client) error
}

// Door is an [http.Handler].
type Door struct {
	Pipeline *pipeline.Pipeline
	Server   Server
	Clients  *oauthclient.Directory
	limits   limits
}

// NewDoor returns a door. Keep one for the process, since it holds the counts.
func NewDoor(p *pipeline.Pipeline, server Server, clients *oauthclient.Directory) *Door {
	return &Door{Pipeline: p, Server: server, Clients: clients, limits: newLimits()}
}

// request is one request to an endpoint.
type request struct {
	*Door
	*door.Arrival
	ctx context.Context
}

type endpoint struct {
	// name is the metrics' label.
	name   string
	method string
	serve  func(*request) (*site.Reply, error)
}

func endpointOf(cfg *config.Config, r *http.Request) (_ endpoint, ok bool) {
	switch r.URL.Path {
	case authorizePath:
		return endpoint{"authorize", http.MethodGet, (*request).authorize}, true
	case tokenPath:
		return endpoint{"token", http.MethodPost, (*request).token}, true
	case registerPath:
		return endpoint{"register", http.MethodPost, (*request).register}, true
	case revokePath:
		return endpoint{"revoke", http.MethodPost, (*request).revoke}, true
	case keysPath:
		return endpoint{"metadata", http.MethodGet, (*request).keys}, true
	}
	if !strings.HasPrefix(r.URL.Path, "/.well-known/") {
		return endpoint{}, false
	}
	if _, ok := door.WellKnown(cfg, r, door.MetadataPath); ok {
		return endpoint{}, false
	}
	return endpoint{"metadata", http.MethodGet, (*request).metadata}, true
}

// Serves reports whether a request is this door's.
func Serves(cfg *config.Config, r *http.Request) bool {
	if !cfg.Connects() {
		return false
	}
	_, ok := endpointOf(cfg, r)
	return ok
}

// ServeHTTP is for a request that [Serves] has taken.
func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := door.Arrive(d.Pipeline, door.Kind{Copies: 1}, w, r)
	defer a.End()
	e, _ := endpointOf(a.Config, r)
	// Only a browser's own navigation belongs at the authorization endpoint.
	if r.URL.Path != authorizePath {
		if preflight := a.AllowOrigin(door.AnyOrigin, e.method); preflight != nil {
			a.Send(preflight)
			return
		}
	}
	ctx, cancel := context.WithTimeout(a.HTTP.Context(), patience)
	defer cancel()
	q := &request{d, a, ctx}
	reply, err := q.serve(e)
	result := "success"
	if err != nil {
		f := q.failureOf(e, err)
		if result = f.Code; reply == nil {
			reply = q.refusal(f)
		}
	}
	d.Pipeline.Metrics.OAuth(e.name, result)
	a.Send(reply)
}

// serve returns both a reply and an error where the reply takes that error to the client.
func (q *request) serve(e endpoint) (*site.Reply, error) {
	if err := q.Err(); err != nil {
		return nil, &failure{invalid("%v", err), http.StatusRequestHeaderFieldsTooLarge}
	}
	if method := q.HTTP.Method; method != e.method && (method != http.MethodHead || e.method != http.MethodGet) {
		q.Header().Set("Allow", e.method)
		return nil, &failure{invalid("this endpoint takes only %s", e.method), http.StatusMethodNotAllowed}
	}
	return e.serve(q)
}

// body reads at most limit bytes.
func (q *request) body(limit int64) ([]byte, error) {
	tooLarge := &failure{invalid("the body is larger than %d KiB", limit>>10), http.StatusRequestEntityTooLarge}
	if q.HTTP.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(q.HTTP.Body, limit+1))
	if err != nil {
		return nil, invalid("the body could not be read")
	} else if int64(len(body)) > limit {
		return nil, tooLarge
	}
	return body, nil
}

// form reads the body alone, since a secret in the address would reach the logs of proxies.
func (q *request) form() (url.Values, error) {
	body, err := q.body(maxForm)
	if err != nil {
		return nil, err
	}
	kind, _, _ := mime.ParseMediaType(q.HTTP.Header.Get("Content-Type"))
	form, err := url.ParseQuery(string(body))
	if kind != "application/x-www-form-urlencoded" || err != nil {
		return nil, invalid("the body must be application/x-www-form-urlencoded")
	}
	return form, checkOnce(form)
}

// checkOnce refuses a parameter that is repeated, which two readers could take differently. RFC 8707 lets resource repeat.
func checkOnce(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" {
			return invalid("the parameter %.40s is given more than once", name)
		}
	}
	return nil
}

func jsonReply(status int, value any) *site.Reply {
	return &site.Reply{Status: status, JSON: true, Body: rawjson.Encode(value)}
}
