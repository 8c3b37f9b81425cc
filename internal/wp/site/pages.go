package site

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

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
