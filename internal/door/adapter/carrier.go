package adapter

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// The adapter's own tools, through which its default server offers all the others.
const (
	discoverTool = "mcp-adapter-discover-abilities"
	describeTool = "mcp-adapter-get-ability-info"
	executeTool  = "mcp-adapter-execute-ability"
)

func isOwnTool(name string) bool {
	return name == discoverTool || name == describeTool || name == executeTool
}

// Carrier is the request in which a call travels to a server. It is kept with a held call.
type Carrier struct {
	Route  string `json:"route"`
	Method string `json:"method"`
	// Name is that of a tool or a prompt, a resource's URI, or a list's cursor.
	Name string `json:"name,omitzero"`
	// Ability is the one that the request runs or asks about, if any.
	Ability string `json:"ability,omitzero"`
	// Wrapped is set for a tool whose input is no object, and travels as {"input": …}.
	Wrapped bool `json:"wrapped,omitzero"`
}

func (c *Carrier) calls(tool string) bool { return c.Method == callTool && c.Name == tool }

// tied reports whether the request names its ability only by way of a tie.
func (c *Carrier) tied() bool {
	return runs[c.Method] != nil && (c.Method != callTool || !isOwnTool(c.Name))
}

// Params writes the request's parameters from the call that was judged.
func (c *Carrier) Params(call *wprest.Call) jsontext.Value {
	k := runs[c.Method]
	switch {
	case k == nil && c.Name == "":
		return nil
	case k == nil:
		return object("cursor", rawjson.Quote(c.Name))
	case k == resources:
		return object("uri", rawjson.Quote(c.Name))
	}
	arguments := call.Params["input"]
	if arguments == nil {
		arguments = jsontext.Value("{}")
	} else if c.Wrapped {
		arguments = object("input", arguments)
	}
	if c.calls(describeTool) {
		arguments = object("ability_name", rawjson.Quote(c.Ability))
	} else if c.calls(executeTool) {
		arguments = wprest.Params{"ability_name": rawjson.Quote(c.Ability), "parameters": arguments}.Object()
	}
	return wprest.Params{"name": rawjson.Quote(c.Name), "arguments": arguments}.Object()
}

// Local returns the reply to a message that the site need not hear of, and nil for any other.
func (c *Carrier) Local() *site.Reply {
	switch c.Method {
	case openStream:
		return &site.Reply{Status: http.StatusMethodNotAllowed, Header: http.Header{"Allow": {"POST, DELETE"}}}
	case endSession:
		return &site.Reply{Status: http.StatusOK}
	case notify:
		return &site.Reply{Status: http.StatusAccepted}
	}
	if result := results[c.Method]; result != "" {
		return Result(jsontext.Value(result))
	}
	return nil
}

func object(name string, value jsontext.Value) jsontext.Value {
	return rawjson.Object{{Name: name, Value: value}}.Value()
}
