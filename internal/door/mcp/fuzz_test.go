package mcp_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// witness is a caller whose every tool succeeds.
type witness struct {
	called  []string
	crashes []error
}

func (*witness) Note(string) error          { return nil }
func (*witness) List() ([]*mcp.Tool, error) { return nil, nil }

func (w *witness) Call(name string, _ jsontext.Value) (jsontext.Value, error) {
	w.called = append(w.called, name)
	return jsontext.Value("{}"), nil
}

func (w *witness) Crashed(_ string, cause error) error {
	w.crashes = append(w.crashes, cause)
	return cause
}

func FuzzAMessageRunsOnlyTheToolThatItNames(f *testing.F) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","Name":"b"}}`
	for _, body := range []string{
		call, "[" + call + `,{"jsonrpc":"2.0","method":"notifications/initialized"}]`, "[[" + call + "]]", "[" + call + ",1]",
		`{"jsonrpc":"2.0","id":"a","method":"subscriptions/listen"}`, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":null}`,
	} {
		f.Add(body)
	}
	server := mcp.NewServer("test")
	f.Fuzz(func(t *testing.T, body string) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, mcp.Path, strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		value, err := wprest.ReadJSON(r, wprest.Limits{Body: 1 << 20, Depth: 32})
		if err != nil {
			return
		}
		messages := mcp.Message(value).Batch(r.Header)
		if messages == nil {
			messages = []mcp.Message{mcp.Message(value)}
		}
		for _, message := range messages {
			caller := new(witness)
			answer := server.Serve(r, message, caller)
			if len(answer.Body) > 0 && (!jsontext.Value(answer.Body).IsValid() || rawjson.String(rawjson.At(answer.Body, "jsonrpc")) != "2.0") {
				t.Errorf("%s is answered with %s", message, answer.Body)
			}
			named := rawjson.String(rawjson.At(jsontext.Value(message), "params", "name"))
			if caller.crashes != nil || len(caller.called) > 1 || caller.called != nil && (message.Method() != "tools/call" || caller.called[0] != named) {
				t.Errorf("%s ran %q, and crashed with %v", message, caller.called, caller.crashes)
			}
		}
	})
}
