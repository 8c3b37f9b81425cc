package site

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Survey is what is unusual about a site that works.
type Survey struct {
	// Index is the reply to GET /.
	Index jsontext.Value

	PlainPermalinks bool
	// Subdirectory and Prefix are empty where they are as usual.
	Subdirectory, Prefix string

	ByteOrderMark bool
	LosesHeaders  bool
	Compressed    bool
	// Blocked lists the methods that do not reach WordPress.
	Blocked []string

	// A visitor's survey leaves these unset.
	HidesUser   bool
	MembersOnly bool
	Unmarked    bool
	PageCache   bool
}

// Survey probes the site, and changes nothing on it. root is the address under which the site links to its routes.
func (c *Client) Survey(ctx context.Context, root string) (*Survey, error) {
	index, err := c.Ask(ctx, wprest.Get("/", "context", "view"))
	if err != nil {
		return nil, err
	}
	s := &Survey{Index: index.Body, ByteOrderMark: index.bom, LosesHeaders: index.bare, Compressed: index.compressed}
	s.readAddresses(c.config.URL, root)
	visitor := c.Client(nil)
	for _, method := range []string{http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if visitor.blocks(ctx, method) {
			s.Blocked = append(s.Blocked, method)
		}
	}
	if c.user == nil {
		return s, nil
	}
	me, err := c.Ask(ctx, wprest.Get("/wp/v2/users/me", "context", "edit"))
	s.HidesUser = err != nil || rawjson.At(me.Body, "capabilities") == nil
	public, err := visitor.Ask(ctx, wprest.Get("/wp/v2/types", "context", "view"))
	s.MembersOnly = err != nil || public.Status != http.StatusOK
	s.Unmarked = c.unmarked.Load()
	s.PageCache = c.sharesReplies(ctx, visitor)
	return s, nil
}

func (s *Survey) readAddresses(configured, root string) {
	if address, err := url.Parse(configured); err == nil {
		s.Subdirectory = address.Path
	}
	s.PlainPermalinks = strings.Contains(root, "?")
	if s.PlainPermalinks {
		return
	}
	if address, err := url.Parse(root); err == nil && root != "" && !strings.HasSuffix(address.Path, "/wp-json/") {
		s.Prefix = strings.TrimPrefix(address.Path, s.Subdirectory)
	}
}

// blocks tries a real method on a route that no site has.
func (c *Client) blocks(ctx context.Context, method string) bool {
	trip := c.singleTrip(ctx, wprest.Get("/"+UserAgent+"/no-such-route", "context", "view"), sendOptions{})
	request, err := trip.Request()
	if err != nil {
		return false
	}
	request.Method = method
	reply, err := trip.send(request)
	return err != nil || reply.ErrorCode() == ""
}

// sharesReplies asks for one URL twice, as a user and as a visitor, each way
// round. Only a cache gives the second caller the first one's reply.
func (c *Client) sharesReplies(ctx context.Context, visitor *Client) bool {
	twice := func(view string, callers ...*Client) (replies []*Reply) {
		call := wprest.Get("/wp/v2/types", "context", view)
		request, err := c.singleTrip(ctx, call, sendOptions{}).Request()
		if err != nil {
			return nil
		}
		for _, caller := range callers {
			reply, err := caller.singleTrip(ctx, call, sendOptions{}).send(request.Clone(ctx))
			if err != nil || reply.Status != http.StatusOK {
				return nil
			}
			replies = append(replies, reply)
		}
		return replies
	}
	if twice("edit", c, visitor) != nil {
		return true
	}
	// A cache that respects "private" keeps only the visitor's.
	replies := twice("view", visitor, c)
	return replies != nil && !c.unmarked.Load() && !marksUser(replies[1].Header)
}
