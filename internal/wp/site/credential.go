package site

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// WordPress takes a caller with a wrong or stripped credential for a visitor, and
// answers 200 where it can. Its no-cache headers usually give that away. On a site
// where they do not, calls carry a bad nonce: rest_cookie_check_errors ignores it
// for a user, and refuses a visitor for it before any handler runs.
const (
	badNonce     = UserAgent
	codeBadNonce = "rest_cookie_invalid_nonce"
)

const (
	remedyRenew    = "Make a new application password in the user's profile in WordPress, and give it to the gateway."
	remedyStripped = "Have the web server, and any proxy before it, pass the Authorization header on to PHP (in Apache: CGIPassAuth On)."
	remedyDisabled = "Serve the site over HTTPS, as WordPress sees it, and allow this user application passwords in any security plugin."
)

// marksUser looks for the date that wp_get_nocache_headers sends, which
// serve_request does only for a logged-in user.
func marksUser(header http.Header) bool { return strings.Contains(header.Get("Expires"), "1984") }

// marksVisitors finds a site that sends those headers to everybody.
func (c *Client) marksVisitors(ctx context.Context) bool {
	reply, err := c.Client(nil).uncheckedTrip(ctx, wprest.Get("/wp/v2/statuses", "context", "view"), sendOptions{}).Make()
	return err != nil || marksUser(reply.Header)
}

// turnedAway reports whether the site refused the caller for being a visitor.
func turnedAway(reply *Reply) bool {
	return reply.Status == http.StatusUnauthorized || reply.ErrorCode() == codeBadNonce
}

// suspect reports whether the reply may be the site's answer to a visitor, or not WordPress's at all.
func (c *Client) suspect(reply *Reply) bool {
	if c.user == nil {
		return false
	}
	if c.unmarked.Load() {
		return turnedAway(reply) || reply.Status == http.StatusForbidden
	}
	return turnedAway(reply) || !marksUser(reply.Header)
}

// checkSuspect returns a suspect reply if the credential still works, and WordPress itself answered.
func (c *Client) checkSuspect(ctx context.Context, call *wprest.Call, writes bool, reply *Reply) (*Reply, error) {
	check, fault := c.checkCredential(ctx, nil)
	if fault != nil {
		fault.Effect = MayHaveRun
		if turnedAway(reply) || fault.visitor != nil && reply.Status == http.StatusForbidden {
			fault.Effect = NotRun
		}
		return nil, fault
	}
	// The credential works, so a cache may have answered this one call in WordPress's place.
	if isCore(call) && !writes && marksUser(check.Header) && !marksUser(reply.Header) {
		var err error
		if reply, err = c.singleTrip(ctx, call, sendOptions{uncached: true, nonce: true}).Make(); err != nil {
			return nil, err
		}
	}
	if isCore(call) && servedByREST(check.Header) && !servedByREST(reply.Header) {
		return nil, foreignJSON(reply)
	}
	if reply.ErrorCode() == codeBadNonce {
		return nil, c.takenForVisitor(reply)
	}
	return reply, nil
}

// Authenticate finds the site's endpoint, checks the user's credential, and learns how this site marks its replies to a user.
// It returns the reply to GET /wp/v2/types?context=edit, which for a visitor is a refusal.
func (c *Client) Authenticate(ctx context.Context) (*Reply, error) {
	types, fault := c.findEndpoint(ctx)
	if fault != nil {
		return nil, fault
	}
	c.unmarked.Store(c.user != nil && (!marksUser(types.Header) || c.marksVisitors(ctx)))
	return types, nil
}

// checkCredential asks something that WordPress refuses a visitor.
func (c *Client) checkCredential(ctx context.Context, at *endpoint) (*Reply, *Fault) {
	reply, err := c.uncheckedTrip(ctx, wprest.Get("/wp/v2/types", "context", "edit"), sendOptions{endpoint: at}).Make()
	if fault, ok := errors.AsType[*Fault](err); ok {
		return nil, fault
	} else if err != nil {
		return nil, unavailable("Check the site's url.", "%v", err)
	}
	switch code := reply.ErrorCode(); {
	case !reply.JSON:
		return nil, NotJSON(reply)
	case reply.LookupFault() != nil:
		return nil, reply.LookupFault()
	case code == "" && !slices.ContainsFunc(rawjson.Members(reply.Body), isType):
		return nil, foreignJSON(reply)
	case c.user == nil:
	// Some members-only plugins turn a visitor away with 403. Core's own 403 is for a user who edits nothing.
	case turnedAway(reply), reply.Status == http.StatusForbidden && code != "rest_cannot_view" && !marksUser(reply.Header):
		return nil, c.takenForVisitor(reply)
	}
	return reply, nil
}

func isType(member rawjson.Member) bool { return rawjson.At(member.Value, "rest_base") != nil }

func (c *Client) takenForVisitor(reply *Reply) *Fault {
	if c.OnRejected != nil {
		c.OnRejected()
	}
	fault := Misbehaved(`Run "gateway doctor" to tell which.`,
		"it treats the gateway as a visitor: the application password is wrong or revoked, or the Authorization header is stripped on the way")
	fault.Effect, fault.visitor = NotRun, reply
	return fault
}

// checkTimeout bounds a request that only checks on the site.
const checkTimeout = 10 * time.Second

// Probe makes one small read, to learn whether the site answers as WordPress and takes the user's credential.
func (c *Client) Probe(ctx context.Context) (rejected bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, fault := c.findEndpoint(ctx); fault != nil {
		return fault.visitor != nil, fault
	}
	return false, nil
}
