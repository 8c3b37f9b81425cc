// Package adapter translates between agents and WordPress's MCP Adapter, whose
// one REST route can run any ability.
//
// A message becomes the REST call of the ability that it would run, and a
// [Carrier] from which the request to the adapter is written afresh. Nothing
// else of the message is sent on, and a name that is not surely one ability's
// is neither run nor listed. The package does no I/O and grants nothing.
package adapter

import (
	"fmt"
	"net/http"

	"wp-agent-gateway/enforce"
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
)

// Error says why a message could not be translated.
type Error struct {
	Reason  enforce.Reason
	Message string
	// code is set where the fault lies in the protocol, and so is no tool's error.
	code int
	// status is set where the transport prescribes one.
	status int
}

func (e *Error) Error() string { return e.Message }

func refuse(reason enforce.Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func malformed(code int, format string, args ...any) *Error {
	return &Error{Reason: enforce.InvalidInput, Message: fmt.Sprintf(format, args...), code: code}
}

// ForeignOrigin refuses a message from another site's page, as the transport prescribes.
func ForeignOrigin(origin string) error {
	return &Error{
		Reason: enforce.NeverAllowed, code: codePermissionDenied, status: http.StatusForbidden,
		Message: fmt.Sprintf("A page from %.120q may not call the gateway: Origin must be absent, or that of public_url.", origin),
	}
}

// The adapter's own words come first, since clients look for them before they start a new session.
func errForeignSession() *Error {
	return &Error{
		Reason: enforce.NotFound, code: codeSessionNotFound, status: http.StatusNotFound,
		Message: "Session not found: Invalid or expired session. This agent was not given that Mcp-Session-Id, and gets one with initialize.",
	}
}
