package wprest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

const (
	batchRoute = "/batch/v1"
	maxItems   = 25 // WP_REST_Server::get_max_batch_size
)

// IsBatch reports whether the call carries other calls.
func (c *Call) IsBatch() bool {
	return strings.EqualFold(c.Route, batchRoute) && c.Method != http.MethodOptions
}

// Items reads the calls in a batch, as strictly as any other. Their headers are dropped.
func (c *Call) Items(limits Limits) ([]*Call, error) {
	requests := slices.Collect(rawjson.Elements(c.Params["requests"]))
	if c.Method != http.MethodPost || len(requests) == 0 || len(c.Files) > 0 {
		return nil, Refuse(ErrInvalid, `A batch is a POST with a list of "requests".`)
	}
	if len(requests) > maxItems {
		return nil, Refuse(ErrTooLarge, "The batch has more than %d requests.", maxItems)
	}
	items := make([]*Call, len(requests))
	for i, request := range requests {
		var err error
		if items[i], err = readItem(rawjson.Members(request), limits); err != nil {
			return nil, fmt.Errorf("Item %d of the batch: %w", i+1, err) //nolint:staticcheck // Agents read it as a sentence.
		}
	}
	return items, nil
}

func readItem(request rawjson.Object, limits Limits) (*Call, error) {
	item := &Call{Method: cmp.Or(rawjson.String(request.Get("method")), http.MethodPost)}
	if !IsMethod(item.Method) || item.Reads() || request.Get("method") != nil && request.Get("method").Kind() != '"' {
		return nil, Refuse(ErrInvalid, "The method must be POST, PUT, PATCH or DELETE.")
	}
	target := rawjson.String(request.Get("path"))
	if !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") || strings.Contains(target, "#") {
		return nil, Refuse(ErrAmbiguous, "The path must be a route such as /wp/v2/posts, with no host or fragment.")
	}
	path, query, _ := strings.Cut(target, "?")
	var err error
	if item.Route, err = CleanRoute(path); err != nil {
		return nil, err
	}
	if item.IsBatch() {
		return nil, Refuse(ErrInvalid, "A batch cannot hold another batch.")
	}
	if item.Params, err = ReadPairs(query, limits); err != nil {
		return nil, err
	}
	body, err := objectParams(request.Get("body"), "The body")
	if err != nil {
		return nil, err
	}
	if err := item.Params.merge(body, "the path and the body"); err != nil {
		return nil, err
	}
	err = item.takeReserved()
	item.Envelope = false // a batch wraps every reply anyway
	return item, err
}

// WithItems returns the batch, written afresh from its items.
func (c *Call) WithItems(items []*Call) *Call {
	requests := make([]jsontext.Value, len(items))
	for i, item := range items {
		requests[i] = rawjson.Object{
			{Name: "method", Value: rawjson.Quote(item.Method)},
			{Name: "path", Value: rawjson.Quote(item.Route)},
			{Name: "body", Value: item.Params.Object()},
		}.Value()
	}
	batch := &Call{Method: http.MethodPost, Route: batchRoute}
	return batch.With(Params{"requests": rawjson.Array(requests), "validation": c.Params["validation"], "_locale": c.Params["_locale"]})
}
