package adapter

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/pipeline"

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

// Channel is the request in which a call travels to a server. It implements [pipeline.Channel],
// and its JSON form is stored with a held call.
type Channel struct {
	Server string `json:"route"`
	Method string `json:"method"`
	// Name is that of a tool or a prompt, a resource's URI, or a list's cursor.
	Name string `json:"name,omitzero"`
	// Ability is the one that the request runs or asks about, if any.
	Ability string `json:"ability,omitzero"`
	// Wrapped is set for a tool whose input is no object, and travels as {"input": …}.
	Wrapped bool `json:"wrapped,omitzero"`

	// names is set by Open.
	names *Names
}

// Restore reads what [Channel.Save] returned.
func Restore(saved jsontext.Value) (pipeline.Channel, error) {
	c := new(Channel)
	return c, json.Unmarshal(saved, c, jsontext.AllowInvalidUTF8(true))
}

func (c *Channel) Save() jsontext.Value { return rawjson.Encode(c) }

func (c *Channel) Route() string { return c.Server }

func (c *Channel) Message() jsontext.Value {
	if c.Ability != "" {
		return nil
	}
	return object("method", rawjson.Quote(c.Method))
}

func (c *Channel) Advice() (visitor, hidden string) {
	return "the MCP Adapter serves none, so call it over REST or at /mcp",
		fmt.Sprintf("If REST hides it, an operator can add under the site's abilities: %s: {requires: [CAPABILITY]}", c.Ability)
}

// Open traces the name again, since the site and the configuration may have changed while the call was held.
func (c *Channel) Open(settings *config.Site, rules *ceilingmap.Map) (*ceilingmap.Map, error) {
	c.names = &Names{Site: settings, Server: config.MCPServerAt(settings, c.Server), Rules: rules}
	if c.names.Server == nil {
		return nil, enforce.UntracedName("%s is no longer among the site's mcp_servers.", c.Server)
	}
	return c.names.rulesFor(c.Ability), c.names.check(c)
}

func (c *Channel) Confirm(ctx context.Context, client *site.Client) error {
	method := c.names.proof(c)
	if method == "" {
		return nil
	}
	list, err := client.ListMCP(ctx, c.Server, method)
	if err != nil {
		return err
	}
	return c.names.confirm(c, list)
}

// Prepare answers initialize from the gateway's own session, which all of a user's agents share.
func (c *Channel) Prepare(ctx context.Context, client *site.Client, call *wprest.Call, writes bool) (*site.Trip, *site.Reply, error) {
	if c.Method != Initialize {
		trip, err := client.MCPTrip(ctx, c.Server, c.siteMethod(), c.Params(call), writes)
		return trip, nil, err
	}
	greeting, err := client.MCPGreeting(ctx, c.Server)
	return nil, Result(greeting), err
}

// siteMethod asks for tools/list in place of tools/list/all, which has the same tools and is gone since 0.7.
func (c *Channel) siteMethod() string {
	if k := lists[c.Method]; k != nil {
		return k.plural + "/list"
	}
	return c.Method
}

func (c *Channel) calls(tool string) bool { return c.Method == callTool && c.Name == tool }

// needsTracing reports whether the request has a name of the server's, and not the ability's own.
func (c *Channel) needsTracing() bool {
	return runs[c.Method] != nil && (c.Method != callTool || !isOwnTool(c.Name))
}

// Params writes the request's parameters from the call that was judged.
func (c *Channel) Params(call *wprest.Call) jsontext.Value {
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
func (c *Channel) Local() *site.Reply {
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
