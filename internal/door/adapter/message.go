package adapter

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// The methods that have a part of their own to play.
const (
	Initialize   = "initialize"
	callTool     = "tools/call"
	getPrompt    = "prompts/get"
	readResource = "resources/read"
	// These stand for what has no JSON-RPC request: GET, DELETE and any notification.
	openStream = "stream"
	endSession = "end"
	notify     = "notification"
)

// kind is one of the three things that a server offers, each of which runs an ability.
type kind struct {
	noun string
	// key is the parameter that names one, and the member that does so in a list.
	key string
	// plural names the list in a result, and the table of names in the configuration.
	plural string
}

var (
	tools     = &kind{"tool", "name", "tools"}
	prompts   = &kind{"prompt", "name", "prompts"}
	resources = &kind{"resource", "uri", "resources"}

	runs  = map[string]*kind{callTool: tools, getPrompt: prompts, readResource: resources}
	lists = map[string]*kind{"tools/list": tools, "tools/list/all": tools, "prompts/list": prompts, "resources/list": resources}
	// results answers the requests for which the adapter does nothing.
	results = map[string]string{
		"ping": `{}`, "logging/setLevel": `{}`, "completion/complete": `{"completion":{"values":[]}}`,
		"resources/templates/list": `{"resourceTemplates":[]}`,
	}
)

// Message is what an agent asks of a server.
type Message struct {
	// ID is nil if no answer is expected, or none could be addressed.
	ID     jsontext.Value
	Method string
	// name is that of a tool or a prompt, a resource's URI, or a list's cursor.
	name      string
	arguments jsontext.Value
	// version is the protocol's, as initialize proposes it.
	version string
}

// Read reads a call to a server strictly. With an error, it returns as much as an answer needs.
func Read(call *wprest.Call) (*Message, error) {
	switch {
	case call.Method == http.MethodGet:
		return &Message{Method: openStream}, nil
	case call.Method == http.MethodDelete:
		return &Message{Method: endSession}, nil
	case call.Method != http.MethodPost:
		wrong := malformed(codeInvalidRequest, "An MCP server takes its messages by POST, not by %s.", call.Method)
		wrong.status = http.StatusMethodNotAllowed
		return &Message{}, wrong
	}
	body := maps.Clone(call.Params)
	for _, name := range append([]string{"_locale"}, call.InQuery...) {
		delete(body, name) // the adapter ignores the query
	}
	m := &Message{Method: rawjson.String(body["method"])}
	if id := body["id"]; id.Kind() == '"' || id.Kind() == '0' {
		m.ID = id
	}
	if err := m.checkEnvelope(body); err != nil {
		return m, err
	}
	if m.ID == nil {
		m.Method = notify
		return m, nil
	}
	return m, m.readParams(body["params"])
}

func (m *Message) checkEnvelope(body wprest.Params) error {
	if body["0"] != nil { // JsonRpcResponseBuilder::is_batch_request
		return malformed(codeInvalidRequest, `A batch is not accepted, nor an object with the key "0", which the site would take for one. Send one message a request.`)
	}
	for _, name := range slices.Sorted(maps.Keys(body)) {
		if !slices.Contains([]string{"jsonrpc", "id", "method", "params"}, name) {
			return malformed(codeInvalidRequest, "A JSON-RPC request has no member %.40q.", name)
		}
	}
	switch {
	case rawjson.String(body["jsonrpc"]) != "2.0" || m.Method == "":
		return malformed(codeInvalidRequest, `The body must be a JSON-RPC request, with "jsonrpc": "2.0" and a method.`)
	case m.ID == nil && (body["id"] != nil || !strings.HasPrefix(m.Method, "notifications/")):
		return malformed(codeInvalidRequest, "The request %.40q needs an id that is a string or a number.", m.Method)
	case m.ID != nil && m.Method != Initialize && runs[m.Method] == nil && lists[m.Method] == nil && results[m.Method] == "":
		return &protocolError{error: enforce.NoSuchName("The method %.40q is not offered.", m.Method), code: codeUnknownMethod}
	}
	return nil
}

func (m *Message) readParams(value jsontext.Value) error {
	if value.Kind() != '{' && !isEmpty(value) {
		return malformed(codeInvalidParams, "params must be an object.")
	}
	params, k := rawjson.Members(value), runs[m.Method]
	if params.Get("params") != nil { // HandlerHelperTrait::extract_params
		return &protocolError{error: wprest.Refuse(wprest.ErrAmbiguous, "params holds another params, which the site would run in its place."), code: codeInvalidParams}
	}
	if k == nil {
		if lists[m.Method] != nil {
			m.name = rawjson.String(params.Get("cursor"))
		} else if m.Method == Initialize {
			m.version = rawjson.String(params.Get("protocolVersion"))
		}
		return nil
	}
	if m.name = rawjson.String(params.Get(k.key)); m.name == "" {
		return malformed(codeInvalidParams, "params.%s must name the %s.", k.key, k.noun)
	}
	if k != resources {
		m.arguments = params.Get("arguments")
		params = params.Without("arguments")
	}
	if isEmpty(m.arguments) {
		m.arguments = nil
	} else if m.arguments.Kind() != '{' {
		return malformed(codeInvalidParams, "params.arguments must be an object.")
	}
	// The SDKs add _meta, and mcp-wordpress-remote an id of its own.
	if others := params.Without(k.key, "_meta", "_proxy_request_id"); len(others) > 0 {
		return malformed(codeInvalidParams, "%s has no parameter %.40q.", m.Method, others[0].Name)
	}
	return nil
}

// isEmpty counts the [] that PHP writes for an empty object.
func isEmpty(value jsontext.Value) bool {
	return slices.Contains([]string{"", "null", "{}", "[]"}, string(value))
}
