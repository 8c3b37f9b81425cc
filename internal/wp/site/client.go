// Package site talks to WordPress as one of its users, or as a visitor.
//
// A write is sent once, and no redirect is followed. A reply that is not plainly
// WordPress's answer to that user becomes a [Fault], and the user's password
// is in no reply and no error.
package site

import (
	"context"
	"encoding/base64"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/wprest"
)

// UserAgent lets a site's firewall be told to let the gateway in.
const UserAgent = "wp-agent-gateway"

// Site is one WordPress site.
type Site struct {
	config    *config.Site
	limits    config.Limits
	transport *transport
	secrets   *secrets.Set
	slots     *slots
	// endpoint is the last one at which WordPress answered.
	endpoint atomic.Pointer[endpoint]
	// losesHeaders is set while PHP prints something before WordPress can send its headers.
	losesHeaders atomic.Bool
}

// New prepares a site, without calling it.
func New(site *config.Site, limits config.Limits) (*Site, error) {
	transport, err := newTransport(site)
	if err != nil {
		return nil, err
	}
	s := &Site{config: site, limits: limits, transport: transport, secrets: secrets.OfSite(site), slots: new(slots)}
	s.endpoint.Store(&s.endpoints()[0])
	s.slots.resize(site.MaxRunning, site.MaxWaiting)
	return s, nil
}

// Settings returns the site's part of the configuration.
func (s *Site) Settings() *config.Site { return s.config }

// Withhold has any reply refused that holds one of these secrets, in place of the last that it was given.
func (s *Site) Withhold(more *secrets.Set) { s.secrets.Extend(more) }

// Close drops the site's idle connections.
func (s *Site) Close() { s.transport.connections.CloseIdleConnections() }

// Client calls a site as one user, or as a visitor.
type Client struct {
	*Site
	// OnRejected, if set, is called whenever the site takes the user for a visitor.
	OnRejected func()

	user          *config.User
	authorization string
	// unmarked is set while the site's headers do not tell a user's reply from a visitor's.
	unmarked atomic.Bool
	mcp      mcpSessions
}

// Client returns a new client for the user, or for a visitor if that is nil.
func (s *Site) Client(user *config.User) *Client {
	c := &Client{Site: s, user: user}
	if user != nil {
		c.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Login+":"+user.Password.Reveal()))
	}
	return c
}

// Reply is the site's answer. Body is valid JSON when JSON is set.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	JSON   bool
	// bom and compressed tell how the body arrived.
	bom, compressed bool
	// bare is set when the status and headers are PHP's defaults, not WordPress's.
	bare    bool
	outline *rawjson.Outline
}

// Copy returns a reply that may be given another body, and then does not keep this one in memory.
func (r *Reply) Copy() *Reply {
	other := *r
	other.outline = nil
	return &other
}

// Outline returns where the body's rows and links lie. It is nil if that is not known, as for a body that has been replaced.
func (r *Reply) Outline() *rawjson.Outline {
	if !r.outline.IsOf(r.Body) {
		return nil
	}
	return r.outline
}

// Value returns the body if it is JSON, and otherwise nil. The reply may be nil.
func (r *Reply) Value() jsontext.Value {
	if r == nil || !r.JSON {
		return nil
	}
	return r.Body
}

// IsFromREST reports whether the reply has a header that WordPress sends with each of its own.
func (r *Reply) IsFromREST() bool { return servedByREST(r.Header) }

// Forward sends a call. Set writes if it may change something.
func (c *Client) Forward(ctx context.Context, call *wprest.Call, writes bool) (*Reply, error) {
	return c.Trip(ctx, call, writes).Make()
}

// Look makes a look-up for the rules, and counts it against the limit of the context's [Visit].
func (c *Client) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	reply, err := c.Ask(ctx, call)
	if err == nil {
		err = c.countLookup(ctx, reply)
	}
	if err != nil {
		return 0, nil, err
	}
	return reply.Status, reply.Body, nil
}

// Ask makes a read that the gateway itself will rely on.
func (c *Client) Ask(ctx context.Context, call *wprest.Call) (*Reply, error) {
	return requireJSON(c.Forward(ctx, call, false))
}

func requireJSON(reply *Reply, err error) (*Reply, error) {
	switch {
	case err != nil:
		return nil, asLookup(err)
	case !reply.JSON:
		return nil, asLookup(NotJSON(reply))
	case reply.LookupFault() != nil:
		return nil, reply.LookupFault()
	}
	return reply, nil
}

// LookupFault returns the fault that the reply's status stands for in a look-up, or nil if the site has answered it.
func (r *Reply) LookupFault() *Fault {
	if r.Status >= http.StatusInternalServerError || r.Status == http.StatusTooManyRequests {
		return failedLookup(r)
	}
	return nil
}

func failedLookup(reply *Reply) *Fault {
	return unavailable(remedyLog, "it answered a look-up with status %d", reply.Status)
}
