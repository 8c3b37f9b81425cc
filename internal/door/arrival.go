// Package door has what the doors share: an HTTP request's way in, and its reply's way out.
// Each door is a package below this one.
//
// A door translates a protocol into a [pipeline.Request], and a [pipeline.Result] back. It never decides.
package door

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/memory/strangers"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/wprest"
)

// MetadataPath is where RFC 9728 has a client look for the issuers of a resource's tokens.
const MetadataPath = "/.well-known/oauth-protected-resource"

// maxHost is the longest DNS name, with its last dot and a port. Every link of a reply repeats the host.
const maxHost = 254 + len(":65535")

// Arrival is one request to the public listener. It is also the writer of the response.
type Arrival struct {
	// HTTP is the request to read, whose body and context are counted.
	HTTP *http.Request
	// Request lacks only its Read, which the door adds.
	Request pipeline.Request
	Config  *config.Config
	// Challenge, unless empty, replaces the one that a 401 has by default.
	Challenge string

	response
	load *load
	pool *inflight.Pool
	// err refuses the request whatever it asks, once its caller is known.
	err error
}

// Kind describes a door.
type Kind struct {
	Label audit.Door
	// Copies is how many times over it holds what it reads.
	Copies int64
}

// Arrive takes a request in at a door. Call End when it has been answered.
func Arrive(p *pipeline.Pipeline, kind Kind, w http.ResponseWriter, r *http.Request) *Arrival {
	a := &Arrival{Config: p.Setup().Config, pool: &p.Memory}
	a.load, a.HTTP = newLoad(w, r, a.Config.Limits, kind.Copies)
	a.response = response{writer: w}
	a.Request = pipeline.Request{
		ID:             rand.Text(),
		Label:          pipeline.Label{Door: kind.Label, Method: r.Method, Path: apparentRoute(r.URL), RemoteAddr: r.RemoteAddr, ForwardedFor: forwardedFor(r)},
		Base:           cmp.Or(a.Config.PublicURL, wprest.ApparentBase(r)),
		Resource:       ResourceAt(a.Config, r.URL.Path),
		IdempotencyKey: strings.Trim(r.Header.Get("Idempotency-Key"), `"`),
		Arrive:         a.countAs,
	}
	a.Request.Bearer, _ = authn.FromHeader(r.Header)

	if limit := a.Config.Limits.Headers; headerSize(r) > limit {
		a.err = wprest.Refuse(wprest.ErrTooLarge, "The request line and headers are larger than %d bytes (limits.headers).", limit)
	} else if a.Config.PublicURL == "" && len(r.Host) > maxHost {
		a.err = wprest.Refuse(wprest.ErrTooLarge, "The Host header is longer than %d bytes.", maxHost)
	}
	return a
}

// countAs counts the request's memory as the agent's, from the first time that its token has named one.
func (a *Arrival) countAs(agent string) error {
	if !a.load.opened {
		a.err = cmp.Or(a.err, a.load.open(a.pool, agent))
	}
	return a.err
}

// Err returns the error that will refuse the request whatever it asks, or nil.
func (a *Arrival) Err() error { return a.err }

// KeepOnly gives back all the memory that is counted for the request, but for a reply of that size.
func (a *Arrival) KeepOnly(bytes int) { a.load.keepOnly(bytes) }

// End stops counting the request.
func (a *Arrival) End() {
	a.load.discardBody(a.Config.Limits)
	a.load.end()
}

// apparentRoute is what the audit log names for a request that is never read as a call.
func apparentRoute(target *url.URL) string {
	if _, route, ok := strings.Cut(target.Path, "/wp-json/"); ok {
		return "/" + route
	}
	if strings.Contains(target.RawQuery, "rest_route=") {
		return cmp.Or(target.Query().Get("rest_route"), target.Path)
	}
	return target.Path
}

func headerSize(r *http.Request) int64 {
	size := len(r.Method) + len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return int64(size)
}

func forwardedFor(r *http.Request) string {
	if client, ok := strangers.Forwarded(r); ok {
		return client.String()
	}
	return ""
}
