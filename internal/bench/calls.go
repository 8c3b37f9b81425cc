package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wptest"
)

const onePixelGIF = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

// counter stands before real WordPress, and counts what passes.
type counter struct {
	*httptest.Server
	site  *wptest.Site
	calls atomic.Int64
}

func startCounter(site *wptest.Site) *counter {
	c := &counter{site: site}
	c.Server = httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		c.calls.Add(1)
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(site.URL, "http://")})
	}})
	return c
}

// cost is the calls to WordPress that one of the agent's took.
type cost struct {
	what string
	call call
	// rows is how many the reply must list, and limit the most calls that the target allows. Either may be 0.
	rows, limit int
	calls       int
}

// costs makes each kind of call through a warm gateway, on so many new rows.
func (c *counter) costs(ctx context.Context, client client, gateway endpoint, rows int) ([]cost, error) {
	discussed, draft, err := c.seed(ctx, client, rows)
	if err != nil {
		return nil, err
	}
	if _, _, err := client.send(ctx, gateway, get(postsTarget)); err != nil {
		return nil, err
	}
	newest := fmt.Sprint("orderby=id&per_page=", rows)
	costs := []cost{
		{what: "a read", call: get(draft), limit: 1},
		{what: "a list", call: get(postsTarget + "?status=draft&" + newest), rows: rows, limit: 1},
		{what: "a list of drafts with `_embed`", call: get(postsTarget + "?status=draft&context=edit&_embed&" + newest), rows: rows},
		{what: "a list of drafts' media", call: get("/wp-json/wp/v2/media?" + newest), rows: rows},
		{what: "an upload", call: upload("", fmt.Sprint("agent-", rows))},
		{what: "a create", call: create(postsTarget, fmt.Sprintf(`{"title":"After %d rows"}`, rows)), limit: 1},
		{what: "an edit", call: call{method: http.MethodPost, target: draft, body: `{"title":"Edited"}`, status: http.StatusOK}, limit: 2},
		{what: "trashing a post with comments", call: call{method: http.MethodDelete, target: discussed, status: http.StatusOK}},
	}
	for i, cost := range costs {
		c.calls.Store(0)
		body, _, err := client.send(ctx, gateway, cost.call)
		if err != nil {
			return nil, err
		}
		if got := len(slices.Collect(rawjson.Elements(body))); got != cost.rows {
			return nil, fmt.Errorf("%s has %d rows, want %d", cost.what, got, cost.rows)
		}
		costs[i].calls = int(c.calls.Load())
	}
	return costs, nil
}

func upload(query, name string) call {
	call := create("/wp-json/wp/v2/media"+query, onePixelGIF)
	call.upload = name + ".gif"
	return call
}

// seed adds a post with so many comments, and as many drafts, each featuring an image that is attached to the one before.
func (c *counter) seed(ctx context.Context, client client, rows int) (discussed, lastDraft string, err error) {
	add := func(call call) (id int64) {
		if err == nil {
			id, err = client.add(ctx, directly(c.site), call)
		}
		return id
	}
	post := add(create(postsTarget, `{"title":"Discussed","status":"publish"}`))
	draft := post
	for i := range rows {
		add(create("/wp-json/wp/v2/comments", fmt.Sprintf(`{"post":%d,"content":"Comment %d"}`, post, i)))
		image := add(upload(fmt.Sprint("?post=", draft), fmt.Sprint("image-", draft)))
		draft = add(create(postsTarget, fmt.Sprintf(`{"title":"Row %d","featured_media":%d}`, i, image)))
	}
	return fmt.Sprint(postsTarget, "/", post), fmt.Sprint(postsTarget, "/", draft), err
}

// holds reports whether a cost is within its limit, and no more than it was with fewer rows.
func (c cost) holds(withFewer cost) bool {
	return c.calls <= withFewer.calls && (c.limit == 0 || withFewer.calls <= c.limit)
}

func (b *bench) measureCalls(ctx context.Context) error {
	counter := startCounter(b.site)
	defer counter.Close()
	g, err := b.startGateway(ctx, settings{Site: counter.URL, Counted: true})
	if err != nil {
		return err
	}
	const fewRows, manyRows = 3, 30
	few, err := counter.costs(ctx, b.client, g.endpoint(), fewRows)
	if err != nil {
		return err
	}
	many, err := counter.costs(ctx, b.client, g.endpoint(), manyRows)
	if err != nil {
		return err
	}
	for i, cost := range many {
		target := "none per row"
		if cost.limit > 0 {
			target = fmt.Sprint(cost.limit)
		}
		b.report.add("Calls to WordPress for "+cost.what, fmt.Sprintf("%d with %d rows, %d with %d", few[i].calls, fewRows, cost.calls, manyRows), target, cost.holds(few[i]))
	}
	return nil
}
