package site

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// A Trip takes one call to the site and reads its reply. [Trip.Make] does all of that.
// Request, Sign, RoundTrip and Reply are its parts, cut to fit an [httputil.ReverseProxy].
type Trip struct {
	client *Client
	// ctx replaces the request's own, on which a ReverseProxy would relay an interim 1xx reply unjudged.
	ctx     context.Context
	call    *wprest.Call
	options sendOptions
	// followUps see the reply in turn, and each may ask the site again.
	followUps []func(*Reply, error) (*Reply, error)
	// stopTimer and leave free the timer and the slot, once the reply has been read.
	stopTimer, leave func()
	// connected is set once a write has a connection, after which it may have run.
	connected atomic.Bool
}

// sendOptions say how a call is written as a request, and how far its reply is trusted.
type sendOptions struct {
	writes, enveloped, nonce bool
	// repeatsBare asks again, in an envelope, if the reply's headers were lost.
	repeatsBare bool
	// checked makes sure that the reply is WordPress's own answer to this user.
	checked bool
	// endpoint, unless nil, is tried in place of the one that the site is known to take.
	endpoint *endpoint
	// uncached sends a read as a POST, which no cache answers.
	uncached   bool
	mcpSession *mcpSession
}

// Trip prepares a call. Set writes if it may change something.
func (c *Client) Trip(ctx context.Context, call *wprest.Call, writes bool) *Trip {
	return c.checkedTrip(ctx, call, sendOptions{writes: writes})
}

// checkedTrip makes sure that the reply is WordPress's own answer to this user.
func (c *Client) checkedTrip(ctx context.Context, call *wprest.Call, options sendOptions) *Trip {
	options.checked = true
	return c.uncheckedTrip(ctx, call, options)
}

// uncheckedTrip takes the reply whoever the site took the caller for. It repeats a read whose headers were lost.
func (c *Client) uncheckedTrip(ctx context.Context, call *wprest.Call, options sendOptions) *Trip {
	options.enveloped, options.nonce = c.losesHeaders.Load(), c.unmarked.Load()
	options.repeatsBare = !options.enveloped && !options.writes
	return c.singleTrip(ctx, call, options)
}

func (c *Client) singleTrip(ctx context.Context, call *wprest.Call, options sendOptions) *Trip {
	return &Trip{client: c, ctx: ctx, call: call, options: options}
}

// Then adds a follow-up, whose result replaces the trip's.
func (t *Trip) Then(followUp func(*Reply, error) (*Reply, error)) *Trip {
	t.followUps = append(t.followUps, followUp)
	return t
}

// Make sends the call and returns its reply.
func (t *Trip) Make() (*Reply, error) {
	request, err := t.Request()
	if err != nil {
		return t.Reply(nil, err)
	}
	return t.send(request)
}

func (t *Trip) send(request *http.Request) (*Reply, error) {
	t.Sign(request)
	return t.Reply(t.RoundTrip(request)) //nolint:bodyclose // Reply closes it.
}

// Request writes the call afresh, without a credential.
func (t *Trip) Request() (*http.Request, error) {
	if fault := noteAsking(t.ctx, t.options.writes); fault != nil {
		return nil, fault
	}
	request, err := cmp.Or(t.options.endpoint, t.client.endpoint.Load()).request(t.ctx, t.call, t.options.writes || t.options.uncached)
	if err == nil && t.options.enveloped {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+envelopePair, "&")
	}
	return request, err
}

// All requests share these values, which nothing changes in place.
var userAgent, noCache, acceptJSON = []string{UserAgent}, []string{"no-cache"}, []string{"application/json"}

// Sign adds the headers that say who is calling, and what for.
func (t *Trip) Sign(request *http.Request) {
	request.Header["User-Agent"], request.Header["Cache-Control"], request.Header["Accept"] = userAgent, noCache, acceptJSON
	if session := t.options.mcpSession; session != nil {
		request.Header.Set("Mcp-Session-Id", session.id)
		request.Header.Set("MCP-Protocol-Version", session.version)
	}
	if t.client.user == nil {
		return
	}
	request.Header["Authorization"] = []string{t.client.authorization}
	// An envelope lacks the no-cache headers too.
	if t.options.nonce || t.options.enveloped {
		request.Header.Set("X-WP-Nonce", badNonce)
	}
}

// RoundTrip waits for a slot and sends the request. Pass its results to [Trip.Reply].
func (t *Trip) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, leave, fault := t.client.takeSlot(t.ctx)
	if fault != nil {
		return nil, fault
	}
	ctx, cancel := context.WithTimeout(ctx, t.client.limits.SiteTimeout)
	t.stopTimer, t.leave = cancel, leave
	if t.options.writes {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { t.connected.Store(true) }})
	}
	response, err := t.client.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		fault := TransportFault(err)
		if t.connected.Load() {
			fault.Effect = MayHaveRun
		}
		return nil, fault
	}
	// A ReverseProxy would hand the agent's connection to the site on a 101.
	if response.StatusCode < http.StatusOK {
		response.Body.Close()
		return nil, redirected(&Reply{Status: response.StatusCode, Header: response.Header})
	}
	return response, nil
}

// Reply reads and closes the response, or takes the error that came in its place, and runs the follow-ups.
func (t *Trip) Reply(response *http.Response, err error) (*Reply, error) {
	reply, err := t.read(response, err)
	if err == nil {
		reply, err = t.unpack(reply)
	}
	if err == nil && t.options.repeatsBare && reply.bare {
		reply, err = t.client.singleTrip(t.ctx, t.call, sendOptions{enveloped: true, endpoint: t.options.endpoint, mcpSession: t.options.mcpSession}).Make()
	}
	if err == nil && t.options.checked && t.client.suspect(reply) {
		reply, err = t.client.checkSuspect(t.ctx, t.call, t.options.writes, reply)
	}
	for _, followUp := range t.followUps {
		reply, err = followUp(reply, err)
	}
	return reply, err
}

func (t *Trip) read(response *http.Response, err error) (*Reply, error) {
	if t.leave == nil {
		return nil, err
	}
	defer t.leave()
	defer t.stopTimer()
	var reply *Reply
	if err == nil {
		defer response.Body.Close()
		var fault *Fault
		if reply, fault = t.client.readReply(response.Request.Context(), response); fault != nil {
			err = fault
		}
	}
	// A visit's request is not cut short when its caller leaves, so that is noticed only here.
	if t.ctx.Err() != nil && visitOf(t.ctx) != nil {
		return nil, TransportFault(t.ctx.Err())
	}
	return reply, err
}

// unpack takes the reply out of its envelope, if it was asked for in one.
func (t *Trip) unpack(reply *Reply) (*Reply, error) {
	if reply.JSON {
		t.client.losesHeaders.Store(reply.bare)
	}
	if t.options.enveloped && openEnvelope(reply) {
		if isRedirect(reply) {
			return nil, redirected(reply)
		}
		if fault := judgeReply(reply, "application/json", false); fault != nil {
			return nil, fault
		}
	}
	// A plugin's route may answer with nothing. Core's do only when PHP exits half way.
	if len(reply.Body) == 0 && isCore(t.call) && reply.Status != http.StatusNoContent {
		return nil, NotJSON(reply)
	}
	return reply, nil
}

// isCore is true for the routes that answer only through WP_REST_Server. A plugin's may print and exit.
func isCore(call *wprest.Call) bool { return strings.HasPrefix(call.Route, "/wp/v2/") }

const maxPages = 100

// ForwardAllPages reads a whole list, and returns it as one reply.
func (c *Client) ForwardAllPages(ctx context.Context, call *wprest.Call) (*Reply, error) {
	return c.AllPagesTrip(ctx, call).Make()
}

// AllPagesTrip prepares the read of a list's first page, and follows it up with the others.
func (c *Client) AllPagesTrip(ctx context.Context, call *wprest.Call) *Trip {
	pageTrip := func(page int) *Trip {
		paged := call.With(wprest.Texts("page", strconv.Itoa(page), "per_page", "100"))
		return c.Trip(ctx, paged, false).Then(requireJSON)
	}
	return pageTrip(1).Then(func(reply *Reply, err error) (*Reply, error) {
		var rows []jsontext.Value
		for page := 1; err == nil && reply.Status == http.StatusOK; page++ {
			rows = slices.AppendSeq(rows, rawjson.Elements(reply.Body))
			if pages, _ := strconv.Atoi(reply.Header.Get("X-WP-TotalPages")); page >= pages {
				reply.Body = rawjson.Array(rows)
				break
			}
			if page == maxPages {
				return nil, Misbehaved(remedyLog, "its list at %s has more than %d pages", call.Route, maxPages)
			}
			reply, err = pageTrip(page + 1).Make()
		}
		return reply, err
	})
}
