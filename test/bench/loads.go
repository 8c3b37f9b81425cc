package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/wptest"
)

const (
	postsTarget = "/wp-json/wp/v2/posts"
	postContent = "<!-- wp:paragraph --><p>The harbour reopens on <strong>Monday</strong>, after a winter of repairs to the " +
		`north wall. See the <a href="https://example.org/tides">tide tables</a> before you sail.</p><!-- /wp:paragraph -->`
	listed = 100
	hidden = 10
)

// load is a call to repeat.
type load struct {
	call
	// judge checks one reply closely, and returns what each later one must hold.
	judge func(body []byte, from *contender) ([]byte, error)
}

func postTarget(id int64) string { return fmt.Sprint(postsTarget, "/", id) }

func postBody(title, status string, author int64) string {
	return fmt.Sprintf(`{"title":%q,"status":%q,"author":%d,"content":%q}`, title, status, author, postContent)
}

// add creates something, and returns its id.
func (c client) add(ctx context.Context, to endpoint, call call) (int64, error) {
	body, _, err := c.send(ctx, to, call)
	if err != nil {
		return 0, err
	}
	return rawjson.Int(rawjson.At(body, "id")), nil
}

// seedLoads adds the posts that the loads read. One in ten is a draft of the own user's, which a borrowed user's agent may not see.
func seedLoads(ctx context.Context, c client, site *wptest.Site) (map[string]load, error) {
	var id int64
	for i := range listed {
		status, author := "publish", borrowed
		if i%(listed/hidden) == 0 {
			status, author = "draft", own
		}
		var err error
		if id, err = c.add(ctx, directly(site), create(postsTarget, postBody(fmt.Sprint("Harbour news ", i), status, author.on(site).ID))); err != nil {
			return nil, err
		}
	}
	return map[string]load{
		"read":    {get(postTarget(id)), judgeRead(site.URL + postsTarget)},
		"list":    {get(fmt.Sprint(postsTarget, "?status=publish,draft&search=harbour&per_page=", listed)), judgeList},
		"refusal": {call{method: http.MethodGet, target: "/wp-json/wp/v2/settings", status: http.StatusForbidden}, nil},
	}, nil
}

func judgeRead(linkToSite string) func([]byte, *contender) ([]byte, error) {
	return func(body []byte, from *contender) ([]byte, error) {
		if !bytes.Contains(body, []byte("The harbour reopens")) {
			return nil, fmt.Errorf("this is not the post: %.400s", body)
		}
		for link := range rawjson.Elements(rawjson.At(rawjson.At(body, "_links"), "collection")) {
			if repointed := rawjson.String(rawjson.At(link, "href")) != linkToSite; repointed == from.isGateway() {
				return body, nil
			}
		}
		return nil, errors.New("the gateway, and nothing else, must point a post's links at itself")
	}
}

func judgeList(body []byte, from *contender) ([]byte, error) {
	want := listed
	if from.isGateway() && from.user == borrowed {
		want -= hidden
	}
	if rows := len(slices.Collect(rawjson.Elements(body))); rows != want {
		return nil, fmt.Errorf("the list has %d rows, want %d", rows, want)
	}
	return body, nil
}

// anyRefusal is in the body of every refusal.
var anyRefusal = []byte(`"allowed":false`)
