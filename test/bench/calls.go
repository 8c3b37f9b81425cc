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
	"wp-agent-gateway/test/wptest"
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
	// rows is how many the reply must list.
	rows, calls int
}

// costs makes each kind of call through a warm gateway, on so many new rows.
func (c *counter) costs(ctx context.Context, client client, gateway endpoint, u user, rows int) ([]cost, error) {
	posts, err := c.seed(ctx, client, u, rows)
	if err != nil {
		return nil, err
	}
	if _, _, err := client.send(ctx, gateway, get(postsTarget+"?per_page=1")); err != nil {
		return nil, err
	}
	newest := fmt.Sprint("orderby=id&per_page=", rows)
	const retitle = `{"title":"Edited"}`
	costs := []cost{
		{what: "A read of a draft with `context=edit`", call: get(posts.plain + "?context=edit")},
		{what: "A list of drafts with `context=edit`", call: get(postsTarget + "?status=pending&context=edit&" + newest), rows: rows},
		{what: "A read of a draft without it", call: get(posts.plain)},
		{what: "A list of drafts without it", call: get(postsTarget + "?status=pending&" + newest), rows: rows},
		{what: "A create", call: create(postsTarget, fmt.Sprintf(`{"title":"After %d rows"}`, rows))},
		{what: "An edit", call: edit(posts.plain, retitle)},
		{what: "A read of a published post with a featured image and `_embed`", call: get(posts.discussed + "?_embed")},
		{what: "A read of a draft with a featured image and `_embed`", call: get(posts.illustrated + "?_embed")},
		{what: "A list of drafts with featured images and `_embed`", call: get(postsTarget + "?status=draft&context=edit&_embed&" + newest), rows: rows},
		{what: "An edit of a draft with a featured image", call: edit(posts.illustrated, retitle)},
		{what: "A list of drafts' media", call: get("/wp-json/wp/v2/media?" + newest), rows: rows},
		{what: "An upload", call: upload("", fmt.Sprint("agent-", rows))},
		{what: "Trashing a draft", call: trash(posts.plain)},
		{what: "Trashing a post with comments", call: trash(posts.discussed)},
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

func trash(target string) call {
	return call{method: http.MethodDelete, target: target, status: http.StatusOK}
}

func upload(query, name string) call {
	call := create("/wp-json/wp/v2/media"+query, onePixelGIF)
	call.upload = name + ".gif"
	return call
}

// seeded has the targets of one post of each kind.
type seeded struct{ discussed, illustrated, plain string }

// seed adds, as the user, a published post and, for each row, a comment on it, a plain pending post and a draft
// whose featured image is attached to the draft before.
func (c *counter) seed(ctx context.Context, client client, u user, rows int) (posts seeded, err error) {
	addAs := func(u user, call call) (id int64) {
		if err == nil {
			id, err = client.add(ctx, directlyAs(c.site, u), call)
		}
		return id
	}
	add := func(call call) int64 { return addAs(u, call) }
	attachTo := func(post int64) int64 { return add(upload(fmt.Sprint("?post=", post), fmt.Sprint("image-", post))) }
	published := add(create(postsTarget, `{"title":"Discussed","status":"publish"}`))
	posts.discussed = postTarget(published)
	add(edit(posts.discussed, fmt.Sprintf(`{"featured_media":%d}`, attachTo(published))))
	draft := add(create(postsTarget, `{"title":"First"}`))
	for i := range rows {
		// Only an administrator may comment so quickly.
		addAs(borrowed, create("/wp-json/wp/v2/comments", fmt.Sprintf(`{"post":%d,"content":"Comment %d"}`, published, i)))
		posts.plain = postTarget(add(create(postsTarget, `{"title":"Plain","status":"pending"}`)))
		draft = add(create(postsTarget, fmt.Sprintf(`{"title":"Illustrated","featured_media":%d}`, attachTo(draft))))
	}
	posts.illustrated = postTarget(draft)
	return posts, err
}

func (b *bench) measureCalls(ctx context.Context) error {
	counter := startCounter(b.site)
	defer counter.Close()
	var table [][]string
	for _, u := range users {
		g, err := b.startGateway(ctx, settings{Site: counter.URL, Counted: true, user: u})
		if err != nil {
			return err
		}
		const fewRows, manyRows = 2, 20
		few, err := counter.costs(ctx, b.client, g.endpoint(), u, fewRows)
		if err != nil {
			return err
		}
		many, err := counter.costs(ctx, b.client, g.endpoint(), u, manyRows)
		if err != nil {
			return err
		}
		for i, cost := range many {
			if i == len(table) {
				table = append(table, []string{cost.what})
			}
			figure := fmt.Sprint(cost.calls)
			if few[i].calls != cost.calls {
				figure = fmt.Sprintf("%d with %d rows, %d with %d", few[i].calls, fewRows, cost.calls, manyRows)
			}
			table[i] = append(table[i], figure)
		}
	}
	for _, cells := range table {
		b.report.row(callsTable, cells...)
	}
	return nil
}
