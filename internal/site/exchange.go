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

// exchange sends a call and reads its reply, whoever the site took the caller for.
func (c *Client) exchange(ctx context.Context, call *wprest.Call, writes bool) (*Reply, error) {
	enveloped := c.losesHeaders.Load()
	reply, err := c.exchangeOnce(ctx, call, writes, enveloped)
	if err == nil && reply.bare && !enveloped && !writes {
		return c.exchangeOnce(ctx, call, false, true)
	}
	return reply, err
}

func (c *Client) exchangeOnce(ctx context.Context, call *wprest.Call, writes, enveloped bool) (*Reply, error) {
	request, err := call.Request(ctx, c.config.URL+"/index.php", writes)
	if err != nil {
		return nil, err
	}
	if enveloped {
		request.URL.RawQuery += envelopePair
	}
	if c.user != nil && (enveloped || c.unmarked.Load()) {
		request.Header.Set("X-WP-Nonce", badNonce)
	}
	reply, fault := c.send(request, writes)
	if fault != nil {
		return nil, fault
	}
	if reply.JSON {
		c.losesHeaders.Store(reply.bare)
	}
	if enveloped && openEnvelope(reply) {
		if isRedirect(reply) {
			return nil, redirected(reply)
		}
		if fault := judgeReply(reply, "application/json", false); fault != nil {
			return nil, fault
		}
	}
	// A plugin's route may answer with nothing. Core's do only when PHP exits half way.
	if len(reply.Body) == 0 && strings.HasPrefix(call.Route, "/wp/v2/") && reply.Status != http.StatusNoContent {
		return nil, NotJSON(reply)
	}
	return reply, nil
}

// send signs a request as the user, and sends it.
func (c *Client) send(request *http.Request, writes bool) (*Reply, *Fault) {
	ctx, cancel := context.WithTimeout(request.Context(), c.limits.SiteTimeout)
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
			reply, fault = c.readReply(response)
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
