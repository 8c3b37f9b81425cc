package pipeline

import (
	"slices"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// reportDropped adds to the reply of each write that has dropped the blocks or most of the text of a post a member that says so.
func (a *aftermath) reportDropped(answer *answer) {
	if answer == nil || answer.reply == nil || !answer.reply.JSON {
		return
	}
	warnings := map[int]rawjson.Member{}
	for i, it := range a.items {
		if w := it.write(); answer.outcomes[i].effect == site.Ran {
			if warning := w.Dropped(a.objects.found[w.Subject.Route]); warning != "" {
				warnings[i] = rawjson.Member{Name: "dropped", Value: rawjson.Quote(warning)}
			}
		}
	}
	if len(warnings) == 0 {
		return
	}
	reply := rawjson.Members(answer.reply.Body)
	if !a.isBatch {
		answer.reply.Body = append(reply, warnings[0]).Value()
		return
	}
	responses := slices.Collect(rawjson.Elements(reply.Get("responses")))
	if len(responses) != len(a.items) {
		return
	}
	for i, warning := range warnings {
		response := rawjson.Members(responses[i])
		response.Replace("body", append(rawjson.Members(response.Get("body")), warning).Value())
		responses[i] = response.Value()
	}
	reply.Replace("responses", rawjson.Array(responses))
	answer.reply.Body = reply.Value()
}
