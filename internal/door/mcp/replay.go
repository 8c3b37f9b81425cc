package mcp

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/door/mcp/tools"
	"wp-agent-gateway/internal/rawjson"
)

const replayedKey = "wp-agent-gateway/replayed"

// MarkReplayed says in a JSON-RPC response that its result is an earlier call's, since a client shows no header.
// A program reads that in _meta, and a model in a further text. structuredContent stays as its schema has it.
func MarkReplayed(response jsontext.Value) jsontext.Value {
	fields := rawjson.Members(response)
	if fields.Get("result").Kind() != '{' {
		return response
	}
	result := rawjson.Members(fields.Get("result"))
	if content := result.Get("content"); content.Kind() == '[' {
		note := rawjson.Object{{Name: "type", Value: rawjson.Quote("text")}, {Name: "text", Value: rawjson.Quote(tools.ReplayNote)}}
		result.Replace("content", rawjson.Array(append(slices.Collect(rawjson.Elements(content)), note.Value())))
	}
	meta := append(rawjson.Members(result.Get("_meta")).Without(replayedKey), rawjson.Member{Name: replayedKey, Value: jsontext.Value("true")})
	fields.Replace("result", append(result.Without("_meta"), rawjson.Member{Name: "_meta", Value: meta.Value()}).Value())
	return fields.Value()
}
