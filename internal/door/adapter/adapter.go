// Package adapter is the door to WordPress's MCP Adapter, whose one REST route can run any ability.
//
// A message becomes the REST call of the ability that it would run, and a
// [Channel] from which the request to the adapter is written afresh. Nothing
// else of the message is sent on, and a name that is not surely one ability's
// is neither run nor listed.
package adapter

import (
	"net/http"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/wprest"
)

// JSON-RPC's error codes, then the adapter's.
const (
	codeParse            = -32700
	codeInvalidRequest   = -32600
	codeUnknownMethod    = -32601
	codeInvalidParams    = -32602
	codeInternal         = -32603
	codeServer           = -32000
	codeResourceNotFound = -32002
	codeToolNotFound     = -32003
	codePromptNotFound   = -32004
	codeSessionNotFound  = -32005
	codePermissionDenied = -32008
	codeUnauthorized     = -32010
)

// protocolError is a fault that lies in the protocol, and so is no tool's error.
type protocolError struct {
	error
	code int
	// status is set where the transport prescribes one.
	status int
}

func (e *protocolError) Unwrap() error { return e.error }

func invalid(format string, args ...any) error {
	return wprest.Refuse(wprest.ErrInvalid, format, args...)
}

func malformed(code int, format string, args ...any) *protocolError {
	return &protocolError{error: invalid(format, args...), code: code}
}

// errForeignSession starts with the adapter's own words, since clients look for them before they start a new session.
func errForeignSession() error {
	return &protocolError{
		enforce.NoSuchName("Session not found: Invalid or expired session. This agent was not given that Mcp-Session-Id, and gets one with initialize."),
		codeSessionNotFound, http.StatusNotFound,
	}
}
