// Package site talks to WordPress as one of its users, and keeps what the site
// says of itself.
//
// A call is sent once, and no redirect is followed. A reply that is not plainly
// WordPress's answer to that user becomes a [Fault], and the user's password
// is in no reply and no error.
package site

import (
	"context"
	"encoding/base64"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/wprest"
)

// UserAgent lets a site's firewall be told to let the gateway in.
const UserAgent = "wp-agent-gateway"

// Site is one WordPress site.
type Site struct {
	config    *config.Site
	limits    config.Limits
	rules     *ceilingmap.Rules
	transport *http.Transport
}

// New prepares a site, without calling it.
func New(site *config.Site, limits config.Limits) (*Site, error) {
	rules, err := ceilingmap.NewRules(settings(site))
	if err != nil {
		return nil, err
	}
	return &Site{config: site, limits: limits, rules: rules, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Apache closes after 5 s, and a write that meets a closing connection cannot be repeated.
		IdleConnTimeout:        4 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}, nil
}

// Close drops the site's idle connections.
func (s *Site) Close() { s.transport.CloseIdleConnections() }

// Client calls a site as one user, or as a visitor.
type Client struct {
	*Site
	user          *config.User
	authorization string
	secrets       [][]byte
	// marksUsers is set while the site sends WordPress's no-cache headers to
	// logged-in users, so that a reply without them is suspect.
	marksUsers atomic.Bool
	described  described
}

// Client returns a new client for the user, or for a visitor if that is nil.
func (s *Site) Client(user *config.User) *Client {
	c := &Client{Site: s, user: user}
	if user != nil {
		password := user.Password.Reveal()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Login + ":" + password))
		c.authorization = "Basic " + basic
		// JSON may escape a slash, so the part of the encoded pair before one must do.
		encoded, _, _ := strings.Cut(basic[len(user.Login)*4/3:], "/")
		for _, secret := range []string{password, strings.ReplaceAll(password, " ", ""), basic, encoded} {
			if len(secret) >= 12 {
				c.secrets = append(c.secrets, []byte(secret))
			}
		}
	}
	return c
}

// Reply is the site's answer. Body is valid JSON when JSON is set.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	JSON   bool
}

// Forward sends a call once. Set writes if it may change something.
func (c *Client) Forward(ctx context.Context, call *wprest.Call, writes bool) (*Reply, error) {
	reply, err := c.exchange(ctx, call, writes)
	if err != nil {
		return nil, err
	}
	if c.user != nil && (reply.Status == http.StatusUnauthorized || c.marksUsers.Load() && !marksUser(reply.Header)) {
		if _, fault := c.checkCredential(ctx); fault != nil {
			fault.MayHaveRun = reply.Status != http.StatusUnauthorized
			return nil, fault
		}
	}
	return reply, nil
}

// Look implements [ceilingmap.Lookup].
func (c *Client) Look(ctx context.Context, call *wprest.Call) (int, jsontext.Value, error) {
	reply, err := c.askJSON(ctx, call)
	if err != nil {
		return 0, nil, err
	}
	return reply.Status, reply.Body, nil
}

// askJSON makes a read that the gateway itself will rely on.
func (c *Client) askJSON(ctx context.Context, call *wprest.Call) (*Reply, error) {
	reply, err := c.Forward(ctx, call, false)
	switch {
	case err != nil:
		return nil, asLookup(err)
	case !reply.JSON:
		return nil, asLookup(NotJSON(reply))
	case reply.Status >= http.StatusInternalServerError || reply.Status == http.StatusTooManyRequests:
		return nil, unavailable(remedyLog, "it answered a look-up with status %d", reply.Status)
	}
	return reply, nil
}

func (c *Client) exchange(ctx context.Context, call *wprest.Call, writes bool) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.limits.SiteTimeout)
	defer cancel()
	var connected atomic.Bool
	if writes {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	}
	request, err := call.Request(ctx, c.config.URL+"/index.php", writes)
	if err != nil {
		return nil, err
	}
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
	if fault != nil {
		return nil, fault
	}
	return reply, nil
}

// nowhere is the forwarder's client. No byte goes to an agent before the whole
// reply has been judged, and an interim 1xx reply goes to nobody.
type nowhere struct{}

func (nowhere) Header() http.Header         { return http.Header{} }
func (nowhere) Write(p []byte) (int, error) { return len(p), nil }
func (nowhere) WriteHeader(int)             {}
