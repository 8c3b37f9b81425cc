package shape

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// Envelope writes a reply as WP_REST_Server::envelope_response does.
func Envelope(reply *site.Reply) jsontext.Value {
	body := jsontext.Value("null")
	if reply.JSON {
		body = reply.Body
	}
	var headers rawjson.Object
	for _, name := range slices.Sorted(maps.Keys(reply.Header)) {
		value := rawjson.Quote(reply.Header.Get(name))
		if n, err := strconv.Atoi(reply.Header.Get(name)); err == nil {
			value = jsontext.Value(strconv.Itoa(n))
		}
		// Within a body, case matters.
		name = strings.NewReplacer("X-Wp-", "X-WP-", "Totalpages", "TotalPages").Replace(name)
		headers = append(headers, rawjson.Member{Name: name, Value: value})
	}
	return rawjson.Object{
		{Name: "body", Value: body},
		{Name: "status", Value: jsontext.Value(strconv.Itoa(reply.Status))},
		{Name: "headers", Value: headers.Value()},
	}.Value()
}

// Batch shapes the reply to a batch, item by item, and returns each item's own.
// An item that did not run has nil.
func (s *Shaper) Batch(ctx context.Context, plans []*Plan, reply *site.Reply) (*site.Reply, []*site.Reply, error) {
	shaped := &site.Reply{Status: reply.Status, Header: http.Header{}, Body: reply.Body, JSON: reply.JSON}
	if allow := reply.Header["Allow"]; allow != nil {
		shaped.Header["Allow"] = allow // anyone may send a batch
	}
	items := make([]*site.Reply, len(plans))
	if reply.Status >= http.StatusBadRequest {
		return shaped, items, nil
	}
	fields := rawjson.Members(reply.Value())
	responses := slices.Collect(rawjson.Elements(fields.Get("responses")))
	if len(responses) != len(plans) {
		return nil, nil, &site.Fault{Misbehaved: true, Effect: site.MayHaveRun, Cause: "its reply to a batch does not answer each item"}
	}
	for i, response := range responses {
		if response.Kind() != '{' {
			continue
		}
		var err error
		if items[i], _, err = s.Reply(ctx, plans[i], site.FromEnvelope(rawjson.Members(response))); err != nil {
			return nil, nil, err
		}
		responses[i] = Envelope(items[i])
	}
	fields.Replace("responses", rawjson.Array(responses))
	shaped.Body = fields.Value()
	return shaped, items, nil
}
