// Package mcp is the door at /mcp, which speaks the Model Context Protocol.
//
// Each message becomes a task of the pipeline's, and each call that a tool makes
// takes the steps like one over REST. The door keeps nothing between requests, so any replica can
// answer any message. Every answer is JSON-RPC, and a refused tool call is a tool error.
package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"wp-agent-gateway/internal/door"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Path is where the server is.
const Path = door.MCPPath

const instructions = "These tools work on one WordPress site, through a gateway that limits what you may do. " +
	"A tool error says what was missing and whether trying again can help. " +
	"Some calls wait for a person's approval: do not look for another way to do the same thing."

// Caller is the agent behind one HTTP request. Its methods
// admit and record a message, and their errors are a [*Failure].
type Caller interface {
	// Note is for a message that needs nothing of the site, such as initialize.
	Note(method string) error
	List() ([]*Tool, error)
	// Call returns a JSON object.
	Call(name string, arguments jsontext.Value) (jsontext.Value, error)
	// Crashed is for a message whose handling has panicked.
	Crashed(method string, cause error) error
}

// Server is safe for concurrent use.
type Server struct{ handler http.Handler }

func NewServer(version string) *Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "wp-agent-gateway", Version: version}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(dispatch)
	return &Server{sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// The gateway has checked the size and the Origin, and behind an ingress on loopback any Host is right.
		MaxRequestBodyBytes: -1, DisableLocalhostProtection: true,
	})}
}

// session is what the SDK's goroutine and Serve share of one message.
type session struct {
	caller Caller
	output atomic.Pointer[output]
}

type sessionKey struct{}

// Serve answers a message that was read from r. Split a batch first, with [Message.Batch].
func (s *Server) Serve(r *http.Request, message Message, caller Caller) *Answer {
	session := &session{caller: caller}
	r = r.Clone(context.WithValue(r.Context(), sessionKey{}, session))
	r.Body = io.NopCloser(bytes.NewReader(message))
	// The SDK insists that a client take event streams too, though none is ever sent.
	r.Header.Set("Accept", "application/json, text/event-stream")
	answer := &Answer{Status: http.StatusOK, header: http.Header{}}
	s.handler.ServeHTTP(answer, r)
	if output := session.output.Load(); output != nil {
		answer.Body = output.fillIn(answer.Body)
	}
	return answer.asJSONRPC(message)
}

// leftToSDK holds the other requests that a server with only tools answers. The SDK would also
// answer those of capabilities that are not declared, such as prompts/list.
var leftToSDK = []string{"initialize", "server/discover", "ping"}

// dispatch stands in for the SDK's own table of tools, since each token has its own.
func dispatch(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		session := ctx.Value(sessionKey{}).(*session)
		caller := session.caller
		// This goroutine is the SDK's, so net/http would not keep a panic from ending the process.
		defer func() {
			if value := recover(); value != nil {
				result, err = nil, protocolError(caller.Crashed(method, fmt.Errorf("panic: %v\n%s", value, debug.Stack())))
			}
		}()
		switch request := request.(type) {
		case *sdk.ListToolsRequest:
			return list(caller)
		case *sdk.CallToolRequest:
			return session.call(request.Params)
		}
		if isNotification(method) {
			return next(ctx, method, request) // the SDK may drop one unseen, so the door records it
		}
		if err := caller.Note(method); err != nil {
			return nil, protocolError(err)
		}
		if !slices.Contains(leftToSDK, method) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: fmt.Sprintf("This server has only tools, and no method %q.", method)}
		}
		return next(ctx, method, request)
	}
}

func list(caller Caller) (sdk.Result, error) {
	tools, err := caller.List()
	if err != nil {
		return nil, protocolError(err)
	}
	result := &sdk.ListToolsResult{Tools: make([]*sdk.Tool, len(tools)), Cacheable: sdk.Cacheable{CacheScope: "private"}}
	for i, tool := range tools {
		result.Tools[i] = tool.listed
	}
	return result, nil
}

func (s *session) call(params *sdk.CallToolParamsRaw) (sdk.Result, error) {
	arguments := jsontext.Value(params.Arguments)
	if kind := arguments.Kind(); kind == 0 || kind == 'n' {
		arguments = jsontext.Value("{}")
	}
	value, err := s.caller.Call(params.Name, arguments)
	if err != nil {
		return toolError(err)
	}
	output := newOutput(value)
	s.output.Store(output)
	return output.placeholder(), nil
}
