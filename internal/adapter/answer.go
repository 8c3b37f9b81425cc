package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/site"
	"wp-agent-gateway/wprest"
)

// Answer writes the JSON-RPC response to a message, which is nil if the body could not be read.
// The reply is a carrier's, or an error in WordPress's shape, whose cause may then be an [Error].
// A request with an id gets status 200, since clients hide the body of any other.
func Answer(m *Message, reply *site.Reply, cause error) *site.Reply {
	if len(reply.Body) == 0 {
		return reply
	}
	fault, ok := errors.AsType[*Error](cause)
	if !ok {
		fault = &Error{}
	}
	if m == nil {
		if m = new(Message); reply.Status == http.StatusBadRequest {
			fault = &Error{code: codeParse}
		}
	}
	answer := &site.Reply{Status: cmp.Or(fault.status, http.StatusOK), Header: http.Header{}, JSON: true}
	maps.Copy(answer.Header, reply.Header)
	response := wprest.Params{"jsonrpc": rawjson.Quote("2.0"), "id": m.ID}
	if m.ID == nil {
		answer.Status, response["id"] = cmp.Or(fault.status, reply.Status), jsontext.Value("null")
	}
	switch body := rawjson.Members(reply.Body); {
	case body.Get("code") == nil:
		response[body[0].Name] = body[0].Value
	case m.Method == callTool && m.ID != nil && fault.code == 0:
		// Clients check structuredContent against the tool's outputSchema, even in an error.
		response["result"] = wprest.Params{"content": textContent(errorText(reply)), "isError": jsontext.Value("true")}.Object()
	default:
		failure := wprest.Params{"code": jsontext.Value(strconv.Itoa(cmp.Or(fault.code, errorCode(reply.Status)))), "message": rawjson.Quote(errorText(reply))}
		if data := body.Get("data"); data != nil {
			failure["data"] = data
		}
		response["error"] = failure.Object()
	}
	answer.Body = response.Object()
	return answer
}

// errorText puts into words what a REST client finds in an error's data and headers.
func errorText(reply *site.Reply) string {
	text, data := rawjson.String(rawjson.At(reply.Body, "message")), rawjson.At(reply.Body, "data")
	if approval := rawjson.Members(rawjson.At(data, "approval")); approval != nil {
		text = strings.Replace(text, "data.approval.url", rawjson.String(approval.Get("url")), 1)
		text += fmt.Sprintf(" The approval's id is %s.", rawjson.String(approval.Get("id")))
	}
	if wait := reply.Header.Get("Retry-After"); wait != "" {
		text += fmt.Sprintf(" Retry-After is %s s.", wait)
	}
	if reason := rawjson.String(rawjson.At(data, "denial", "reason")); reason != "" {
		text += fmt.Sprintf(" (%s)", reason)
	}
	return text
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
