package adapter_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door/adapter"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// FuzzMessages checks that any body gets a JSON-RPC answer, and that what the
// site would be sent names the ability and holds the input that were judged.
func FuzzMessages(f *testing.F) {
	for _, row := range disguises {
		f.Add(row.body)
	}
	for _, body := range []string{
		hello, execute("a/b", `{"params":{"0":[1e400]}}`), toolCall("tool", `{"a":{}}`), request("tools/list", `{"cursor":"c"}`),
		request("prompts/get", `{"name":"prompt","_meta":{}}`), request("resources/read", `{"uri":"a://b"}`),
		toolCall("mcp-adapter-get-ability-info", `{"ability_name":"a/b"}`), `{"jsonrpc":"2.0","method":"notifications/x"}`,
	} {
		f.Add(body)
	}
	names := &adapter.Names{Site: &config.Site{}, Rules: &ceilingmap.Map{}, Server: &config.MCPServer{
		Tools: map[string]string{"tool": "a/tool"}, Prompts: map[string]string{"prompt": "a/prompt"}, Resources: map[string]string{"a://b": "a/resource"},
	}}
	f.Fuzz(func(t *testing.T, body string) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, defaultURL, strings.NewReader(body))
		r.Header.Set("Content-Type", "application/json")
		sent, err := wprest.Read(r, wprest.Limits{Body: 1 << 20, Depth: 32, Pairs: 100})
		if err != nil {
			return
		}
		message, err := adapter.Read(sent)
		answer := message.Refuse(&site.Reply{Status: http.StatusBadRequest, Body: []byte(`{}`)}, body, err)
		if fields := decode(t, answer.Body); len(fields) != 3 || fields["jsonrpc"] != "2.0" {
			t.Fatalf("the answer is %s", answer.Body)
		}
		if err != nil {
			return
		}
		call, channel, err := names.Translate(message)
		if err != nil {
			return
		}
		ability, input := asTheSiteReads(t, names.Server, channel.Method, decode(t, channel.Params(call)))
		// Only a run's route has six slashes: an ability may itself be named "run".
		if runs := strings.Count(call.Route, "/") == 6; runs != (ability != "") || runs && call.Route != ceilingmap.AbilitiesRoute+"/"+ability+"/run" {
			t.Errorf("%s was judged, and %q would run", call.Route, ability)
		}
		if judged := decode(t, call.Params["input"]); len(judged)+len(input) > 0 && !reflect.DeepEqual(judged, input) {
			t.Errorf("%v was judged, and %v would be the input", judged, input)
		}
	})
}

// asTheSiteReads returns the ability that a request would run, if any, and its input.
func asTheSiteReads(t *testing.T, server *config.MCPServer, method string, params map[string]any) (ability string, input map[string]any) {
	t.Helper()
	for key := range params {
		if !slices.Contains([]string{"name", "arguments", "uri", "cursor"}, key) {
			t.Errorf("the site would be sent params.%s", key)
		}
	}
	trimmed := func(value any) string {
		text, _ := value.(string)
		return strings.TrimSpace(text)
	}
	input, _ = params["arguments"].(map[string]any)
	switch name := trimmed(params["name"]); {
	case method == "resources/read":
		return server.Resources[trimmed(params["uri"])], nil
	case method == "prompts/get":
		return server.Prompts[name], input
	case method == "tools/call" && name == "mcp-adapter-execute-ability":
		parameters, _ := input["parameters"].(map[string]any)
		return trimmed(input["ability_name"]), parameters
	case method == "tools/call" && !strings.HasPrefix(name, "mcp-adapter-"):
		return server.Tools[name], input
	}
	return "", nil
}

func decode(t *testing.T, value []byte) (fields map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil && value != nil {
		t.Fatalf("%s: %v", value, err)
	}
	return fields
}
