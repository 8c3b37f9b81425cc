package adapter

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// olderVersions precede that of the gateway's own session. A client that proposes one would
// hang up on a newer, and the adapter's messages are the same in all of them.
var olderVersions = []string{"2024-11-05", "2025-03-26"}

// Answer writes the JSON-RPC response to a message from its channel's reply.
func (m *Message) Answer(reply *site.Reply) *site.Reply {
	if len(reply.Body) == 0 {
		return reply
	}
	outcome := rawjson.Members(reply.Body)[0]
	if slices.Contains(olderVersions, m.version) {
		greeting := rawjson.Members(outcome.Value)
		greeting.Replace("protocolVersion", rawjson.Quote(m.version))
		outcome.Value = greeting.Value()
	}
	return m.respond(reply, outcome.Name, outcome.Value)
}

// Refuse writes the response to a message from an error in WordPress's shape, and its text for a model.
// The message is nil if the body could not be read.
func (m *Message) Refuse(reply *site.Reply, text string, cause error) *site.Reply {
	fault, ok := errors.AsType[*protocolError](cause)
	if !ok {
		fault = &protocolError{}
	}
	if m == nil {
		if m = new(Message); reply.Status == http.StatusBadRequest {
			fault = &protocolError{code: codeParse}
		}
	}
	if m.Method == callTool && m.ID != nil && fault.code == 0 {
		// Clients check structuredContent against the tool's outputSchema, even in an error.
		result := wprest.Params{"content": textContent(text), "isError": jsontext.Value("true"), "_meta": object(mcp.DetailKey, reply.Body)}
		return m.respond(reply, "result", result.Object())
	}
	code := strconv.Itoa(cmp.Or(fault.code, errorCode(reply.Status)))
	answer := m.respond(reply, "error", wprest.Params{"code": jsontext.Value(code), "message": rawjson.Quote(text), "data": reply.Body}.Object())
	answer.Status = cmp.Or(fault.status, answer.Status)
	return answer
}

// respond gives a request with an id status 200, since clients hide the body of any other.
func (m *Message) respond(reply *site.Reply, member string, value jsontext.Value) *site.Reply {
	answer, id := &site.Reply{Status: http.StatusOK, Header: http.Header{}, JSON: true}, m.ID
	if id == nil {
		answer.Status, id = reply.Status, jsontext.Value("null")
	}
	maps.Copy(answer.Header, reply.Header)
	answer.Body = wprest.Params{"jsonrpc": rawjson.Quote("2.0"), "id": id, member: value}.Object()
	return answer
}

func errorCode(status int) int {
	switch {
	case status == http.StatusBadRequest:
		return codeInvalidParams
	case status == http.StatusRequestEntityTooLarge:
		return codeInvalidRequest
	case status == http.StatusForbidden:
		return codePermissionDenied
	case status >= http.StatusInternalServerError:
		return codeInternal
	}
	return codeServer
}
