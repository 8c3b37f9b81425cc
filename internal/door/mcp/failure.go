package mcp

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// DetailKey is where a tool error's _meta holds the error that REST would give.
const DetailKey = "wp-agent-gateway/error"

// The JSON-RPC codes that a [Failure] can have.
const (
	CodeUnreadable  = jsonrpc.CodeParseError
	CodeInvalid     = jsonrpc.CodeInvalidRequest
	CodeUnknownTool = jsonrpc.CodeInvalidParams
	CodeRefused     = -32000
)

// Failure is a refusal, a hold or an error of WordPress's.
type Failure struct {
	Code int64
	// Text tells a model the cause, and whether to try again.
	Text string
	// Detail is the error as REST gives it, or nil.
	Detail jsontext.Value

	// The other fields are for an answer about many objects. cause is the text without its advice.
	cause  string
	effect site.Effect
	// approval is set if the call waits for a person, and preliminary if that call only prepares the change.
	approval    *pipeline.ApprovalView
	preliminary bool
	// refused marks a verdict of the gateway's, as against a fault or an error of WordPress's.
	refused bool
	// mayPass is set if trying again may help, after any wait. affectsAll is set if the next objects would fare no better.
	mayPass, affectsAll bool
	wait                time.Duration
}

func (f *Failure) Error() string { return f.Text }

// orNil keeps a nil failure from becoming an error.
func (f *Failure) orNil() error {
	if f == nil {
		return nil
	}
	return f
}

// Body is the failure as the answer to a whole request. The message is nil if it was not read.
func (f *Failure) Body(m Message) []byte { return errorBody(m, f.Code, f.Text, f.Detail) }

func errorBody(m Message, code int64, text string, data jsontext.Value) []byte {
	fault := rawjson.Object{{Name: "code", Value: strconv.AppendInt(nil, code, 10)}, {Name: "message", Value: rawjson.Quote(text)}}
	if data != nil {
		fault = append(fault, rawjson.Member{Name: "data", Value: data})
	}
	return rawjson.Object{{Name: "jsonrpc", Value: rawjson.Quote("2.0")}, {Name: "id", Value: m.id()}, {Name: "error", Value: fault.Value()}}.Value()
}

func protocolError(err error) error {
	if f, ok := errors.AsType[*Failure](err); ok {
		return &jsonrpc.Error{Code: f.Code, Message: f.Text, Data: json.RawMessage(f.Detail)}
	}
	return err
}

// toolError has no structuredContent, which clients would hold against the tool's outputSchema.
func toolError(err error) (sdk.Result, error) {
	f, ok := errors.AsType[*Failure](err)
	if !ok || f.Code == CodeUnknownTool {
		return nil, protocolError(err)
	}
	result := &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: f.Text}}}
	if f.Detail != nil {
		result.Meta = sdk.Meta{DetailKey: f.Detail}
	}
	return result, nil
}
