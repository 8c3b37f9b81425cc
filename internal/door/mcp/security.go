package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/rawjson"
)

// securitySchemes tells ChatGPT that a tool needs a connection, and with which scope.
const securitySchemes = `[{"type":"oauth2","scopes":["` + grant.Scope + `"]}]`

// withSecuritySchemes adds that field to each tool in an answer to tools/list, since the SDK's type lacks it.
// Some clients see only the copy in _meta.
func withSecuritySchemes(answer jsontext.Value) jsontext.Value {
	var tools []jsontext.Value
	for tool := range rawjson.Elements(rawjson.At(answer, "result", "tools")) {
		schemes := rawjson.Member{Name: "securitySchemes", Value: jsontext.Value(securitySchemes)}
		meta := rawjson.Member{Name: "_meta", Value: append(rawjson.Members(rawjson.At(tool, "_meta")), schemes).Value()}
		tools = append(tools, append(rawjson.Members(tool).Without("_meta"), schemes, meta).Value())
	}
	if tools == nil {
		return answer
	}
	message, result := rawjson.Members(answer), rawjson.Members(rawjson.At(answer, "result"))
	result.Replace("tools", rawjson.Array(tools))
	message.Replace("result", result.Value())
	return message.Value()
}
