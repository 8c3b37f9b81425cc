package site

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync/atomic"

	"wp-agent-gateway/wprest"
)

// manner is how a call is sent.
type manner struct {
	post, enveloped, nonce bool
	mcpSession             string
}

// exchange sends a call and reads its reply, whoever the site took the caller for.
func (c *Client) exchange(ctx context.Context, call *wprest.Call, how manner) (*Reply, error) {
	how.enveloped, how.nonce = c.losesHeaders.Load(), c.unmarked.Load()
	if fault := noteAsking(ctx, how.post); fault != nil {
		return nil, fault
	}
	reply, err := c.exchangeOnce(ctx, call, how)
	if err == nil && reply.bare && !how.enveloped && !how.post {
		return c.exchangeOnce(ctx, call, manner{enveloped: true, mcpSession: how.mcpSession})
	}
	return reply, err
}

func (c *Client) exchangeOnce(ctx context.Context, call *wprest.Call, how manner) (*Reply, error) {
	request, err := call.Request(ctx, c.config.URL+"/index.php", how.post)
	if err != nil {
		return nil, err
	}
	if how.enveloped {
		request.URL.RawQuery += envelopePair
	}
	if how.mcpSession != "" {
		request.Header.Set("Mcp-Session-Id", how.mcpSession)
	}
	// An envelope lacks the no-cache headers too.
	if c.user != nil && (how.nonce || how.enveloped) {
		request.Header.Set("X-WP-Nonce", badNonce)
	}
	reply, fault := c.send(request, how.post)
	if fault != nil {
		return nil, fault
	}
	if reply.JSON {
		c.losesHeaders.Store(reply.bare)
	}
	if how.enveloped && openEnvelope(reply) {
		if isRedirect(reply) {
			return nil, redirected(reply)
		}
		if fault := judgeReply(reply, "application/json", false); fault != nil {
			return nil, fault
		}
	}
	// A plugin's route may answer with nothing. Core's do only when PHP exits half way.
	if len(reply.Body) == 0 && isCore(call) && reply.Status != http.StatusNoContent {
		return nil, NotJSON(reply)
	}
	return reply, nil
}

// isCore is true for the routes that answer only through WP_REST_Server. A plugin's may print and exit.
func isCore(call *wprest.Call) bool { return strings.HasPrefix(call.Route, "/wp/v2/") }

// send waits for a slot, and sends the request.
func (c *Client) send(request *http.Request, writes bool) (*Reply, *Fault) {
	return c.inSlot(request.Context(), func(ctx context.Context) (*Reply, *Fault) { return c.sendNow(ctx, request, writes) })
}

// sendNow signs a request as the user, and sends it.
func (c *Client) sendNow(ctx context.Context, request *http.Request, writes bool) (*Reply, *Fault) {
	ctx, cancel := context.WithTimeout(ctx, c.limits.SiteTimeout)
	defer cancel()
	var connected atomic.Bool
	if writes {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	}
	request = request.WithContext(ctx)
	request.Header.Set("User-Agent", UserAgent)
	request.Header.Set("Cache-Control", "no-cache")
	if c.user != nil {
		request.Header.Set("Authorization", c.authorization)
	}

	var reply *Reply
	var fault *Fault
	forwarder := httputil.ReverseProxy{
		Transport: c.transport,
		Rewrite:   func(*httputil.ProxyRequest) {}, // the request is ours already
		ModifyResponse: func(response *http.Response) error {
			reply, fault = c.readReply(ctx, response)
			return errTaken
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if reply == nil && fault == nil {
				fault = transportFault(err)
				fault.MayHaveRun = connected.Load()
			}
		},
	}
	forwarder.ServeHTTP(nowhere{}, request)
	return reply, fault
}

// nowhere is the forwarder's client. No byte goes to an agent before the whole
// reply has been judged, and an interim 1xx reply goes to nobody.
type nowhere struct{}

func (nowhere) Header() http.Header         { return http.Header{} }
func (nowhere) Write(p []byte) (int, error) { return len(p), nil }
func (nowhere) WriteHeader(int)             {}
