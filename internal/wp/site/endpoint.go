package site

import (
	"context"
	"net/http"

	"wp-agent-gateway/wprest"
)

// endpoint is where a site takes REST calls.
type endpoint struct {
	url    string
	inPath bool
}

func (e *endpoint) request(ctx context.Context, call *wprest.Call, writes bool) (*http.Request, error) {
	if e.inPath {
		return call.RequestInPath(ctx, e.url, writes)
	}
	return call.Request(ctx, e.url, writes)
}

// endpoints lists the places where a site may take REST calls, the best first. Hosts and plugins expect /wp-json/ in
// the address, and a route in the query is one that no web server rewrites. The last needs no rewriting at all.
func (s *Site) endpoints() []endpoint {
	root := s.config.URL + "/wp-json/"
	return []endpoint{{url: root}, {url: root, inPath: true}, {url: s.config.URL + "/index.php"}}
}

// findEndpoint is checkCredential at the known endpoint, and at the others if something else than WordPress answers there.
// If WordPress answers nowhere, the fault is that of the known one.
func (c *Client) findEndpoint(ctx context.Context) (*Reply, *Fault) {
	known := c.endpoint.Load()
	reply, fault := c.checkCredential(ctx, known)
	// A rejected credential is not tried again, because security plugins count failed logins.
	if fault == nil || !fault.Misbehaved || fault.visitor != nil {
		return reply, fault
	}
	for _, other := range c.endpoints() {
		if other == *known {
			continue
		}
		if reply, fault := c.checkCredential(ctx, &other); fault == nil || fault.visitor != nil {
			c.endpoint.Store(&other)
			return reply, fault
		}
	}
	return nil, fault
}
