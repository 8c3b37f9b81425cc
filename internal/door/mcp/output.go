package mcp

import (
	"bytes"
	"crypto/rand"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// output is a tool's result. The SDK would hold some eight copies of it while it encodes
// the answer, so it gets a placeholder, and the result is written into the answer afterwards.
type output struct {
	value jsontext.Value
	// mark is random, so that the message's id cannot hold it.
	mark string
}

func newOutput(value jsontext.Value) *output { return &output{value: value, mark: rand.Text()} }

func (o *output) placeholder() *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "text " + o.mark}}, StructuredContent: "value " + o.mark}
}

// fillIn puts the result in the answer twice: as text for a model, and as it is for a program.
func (o *output) fillIn(answer []byte) []byte {
	before, rest, found := bytes.Cut(answer, []byte(`"text `+o.mark+`"`))
	between, after, foundToo := bytes.Cut(rest, []byte(`"value `+o.mark+`"`))
	if !found || !foundToo {
		return answer // The caller has left, and the SDK has written no result.
	}
	escapes := bytes.Count(o.value, []byte(`"`)) + bytes.Count(o.value, []byte(`\`))
	filled := append(make([]byte, 0, len(answer)+2*len(o.value)+escapes), before...)
	filled, _ = jsontext.AppendQuote(filled, []byte(o.value)) // It replaces invalid UTF-8, and says so.
	filled = append(filled, between...)
	filled = append(filled, o.value...)
	return append(filled, after...)
}
