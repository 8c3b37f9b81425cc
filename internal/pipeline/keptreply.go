package pipeline

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/internal/wp/snapshot"
)

// replyToKeep is a write's reply as it is stored for repeats. WordPress answers the smallest
// edit with the whole object, so the long fields of one that was there before are left out.
func (r *resolution) replyToKeep(reply *site.Reply) *site.Reply {
	if !reply.JSON || len(reply.Body) <= snapshot.LongText || r.channel != nil {
		return reply
	}
	shorten := func(it item, body jsontext.Value) jsontext.Value {
		if object := it.object; object == nil || object.Kind == "" || object.Creates || it.requirement.Permanent {
			return body
		}
		return snapshot.WithoutLongFields(body)
	}
	kept := *reply
	if !r.isBatch {
		kept.Body = shorten(r.items[0], reply.Body)
		return &kept
	}
	batch := rawjson.Members(reply.Body)
	responses := slices.Collect(rawjson.Elements(batch.Get("responses")))
	if len(responses) != len(r.items) {
		return reply
	}
	for i, it := range r.items {
		if response := rawjson.Members(responses[i]); response != nil {
			response.Replace("body", shorten(it, response.Get("body")))
			responses[i] = response.Value()
		}
	}
	batch.Replace("responses", rawjson.Array(responses))
	kept.Body = batch.Value()
	return &kept
}
