package mcp

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"wp-agent-gateway/internal/rawjson"
)

// MaxBatch is the most messages in one request, as many as a REST batch may hold.
const MaxBatch = 25

// Message is the valid JSON of one JSON-RPC message, or of a batch of them.
type Message jsontext.Value

// Method is "" for a batch, and for what is no request.
func (m Message) Method() string { return rawjson.String(rawjson.At(jsontext.Value(m), "method")) }

// TooMany reports whether the message is a batch of more than [MaxBatch].
func (m Message) TooMany() bool {
	count := 0
	for range rawjson.Elements(jsontext.Value(m)) {
		count++
	}
	return count > MaxBatch
}

// Batch returns the messages of a batch. It is nil for one message, and for a batch that the SDK
// will refuse whole: a malformed one, or one in a protocol version without batches.
func (m Message) Batch(header http.Header) (batch []Message) {
	if !slices.Contains([]string{"", "2024-11-05", "2025-03-26"}, header.Get("Mcp-Protocol-Version")) {
		return nil
	}
	for element := range rawjson.Elements(jsontext.Value(m)) {
		if element.Kind() != '{' {
			return nil
		}
		batch = append(batch, Message(element))
	}
	return batch
}

// IsNotification reports whether the sender expects no answer.
func (m Message) IsNotification() bool { return isNotification(m.Method()) && m.id().Kind() == 'n' }

func (m Message) id() jsontext.Value {
	if id := rawjson.At(jsontext.Value(m), "id"); id.Kind() == '"' || id.Kind() == '0' {
		return id
	}
	return jsontext.Value("null")
}

func isNotification(method string) bool { return strings.HasPrefix(method, "notifications/") }

// Answer is the reply to one HTTP request. Its body is JSON-RPC, or empty.
type Answer struct {
	Status int
	Body   []byte
	header http.Header
}

// Rejection is the message of a JSON-RPC error, or "".
func (a *Answer) Rejection() string { return rawjson.String(rawjson.At(a.Body, "error", "message")) }

func (a *Answer) Header() http.Header    { return a.header }
func (a *Answer) WriteHeader(status int) { a.Status = status }

func (a *Answer) Write(p []byte) (int, error) {
	a.Body = append(a.Body, p...)
	return len(p), nil
}

// asJSONRPC rewrites the errors that the SDK gives as plain text, and the one that it gives as a stream.
func (a *Answer) asJSONRPC(m Message) *Answer {
	switch contentType := a.header.Get("Content-Type"); {
	case strings.HasPrefix(contentType, "text/event-stream"):
		_, data, _ := strings.Cut(string(a.Body), "data: ")
		a.Body = []byte(strings.TrimSpace(data))
	case strings.HasPrefix(contentType, "text/plain"):
		text, code := strings.TrimSpace(string(a.Body)), int64(jsonrpc.CodeInvalidRequest)
		// Clients try optional methods, and take anything but a 200 for a broken connection.
		if strings.HasSuffix(text, " unsupported") && m.id().Kind() != 'n' {
			a.Status, code = http.StatusOK, jsonrpc.CodeMethodNotFound
		}
		a.Body = errorBody(m, code, text, nil)
	}
	return a
}
