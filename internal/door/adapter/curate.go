package adapter

import (
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// curate writes a successful list or discovery afresh, with only what is offered. It returns any other reply as it is.
func (n *Names) curate(c *Channel, reply *site.Reply, offers func(*ceilingmap.Tool) bool) *site.Reply {
	offered := func(ability string) bool {
		tool := n.rulesFor(ability).Ability(ability)
		if tool == nil {
			tool = &ceilingmap.Tool{Name: ability, Write: true, Unknown: true}
		}
		return offers(tool)
	}
	if k := lists[c.Method]; k != nil {
		return Result(n.curateList(k, rawjson.At(reply.Body, "result"), offered))
	} else if c.calls(discoverTool) {
		return Result(curateDiscovery(rawjson.At(reply.Body, "result"), offered))
	}
	return reply
}

func (n *Names) curateList(k *kind, result jsontext.Value, offered func(ability string) bool) jsontext.Value {
	var kept []jsontext.Value
	for entry := range rawjson.Elements(rawjson.At(result, k.plural)) {
		if k == tools && isOwnTool(rawjson.String(rawjson.At(entry, k.key))) {
			kept = append(kept, entry)
		} else if ability, err := n.traceEntry(k, entry); err == nil && offered(ability) {
			// McpResource::to_array adds a resource's content, which only a judged read may show.
			shown := rawjson.Members(entry).Without("text", "blob")
			if k == tools {
				shown.Replace("inputSchema", mcp.StrictInput(shown.Get("inputSchema")))
			}
			kept = append(kept, shown.Value())
		}
	}
	curated := wprest.Params{k.plural: rawjson.Array(kept)}
	if cursor := rawjson.At(result, "nextCursor"); rawjson.String(cursor) != "" {
		curated["nextCursor"] = cursor
	}
	return curated.Object()
}

// curateDiscovery makes both copies of the list from one.
func curateDiscovery(result jsontext.Value, offered func(ability string) bool) jsontext.Value {
	var kept []jsontext.Value
	for entry := range rawjson.Elements(rawjson.At(result, "structuredContent", "abilities")) {
		if name := rawjson.String(rawjson.At(entry, "name")); abilityName.MatchString(name) && offered(name) {
			kept = append(kept, entry)
		}
	}
	list := object("abilities", rawjson.Array(kept))
	return wprest.Params{"content": textContent(string(list)), "structuredContent": list}.Object()
}

func textContent(text string) jsontext.Value {
	return rawjson.Array([]jsontext.Value{wprest.Params{"type": rawjson.Quote("text"), "text": rawjson.Quote(text)}.Object()})
}
