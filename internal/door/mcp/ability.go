package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/wprest"
)

// MCP wants objects, so any other input or output travels under these names, as with the MCP Adapter.
const (
	inputName  = "input"
	outputName = "result"
)

// Ability translates between an MCP tool and one of the site's abilities.
type Ability struct {
	tool  *ceilingmap.Tool
	notes wprest.Params
	// input and output are its schemas as MCP shows them. output is nil if it has none.
	input, output           schema
	wrapsInput, wrapsOutput bool
}

func newAbility(tool *ceilingmap.Tool) *Ability {
	a := &Ability{tool: tool, notes: abilities.Annotations(tool.Described)}
	a.input, a.wrapsInput = asObject(strict(tool.InputSchema), inputName)
	if output := outline(strict(rawjson.At(tool.Described, "output_schema"))); output["type"] != nil {
		a.wrapsOutput = output["type"] != "object"
		if a.output = output; a.wrapsOutput {
			a.output = schema{"type": "object", "properties": map[string]schema{outputName: output}}
		}
	}
	return a
}

func (a *Ability) listed() *sdk.Tool {
	listed := &sdk.Tool{
		Title:       rawjson.String(rawjson.At(a.tool.Described, "label")),
		Description: rawjson.String(rawjson.At(a.tool.Described, "description")),
		InputSchema: rawjson.Encode(a.input),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: !a.tool.Write, IdempotentHint: a.notes.Bool("idempotent")},
	}
	// Some clients want both hints said. Where an ability is silent they are MCP's defaults: it may destroy, and may reach beyond the site.
	listed.Annotations.DestructiveHint = new(a.tool.Dangerous || a.tool.Write && a.notes["destructive"].Kind() != 'f')
	listed.Annotations.OpenWorldHint = new(a.notes["openWorldHint"].Kind() != 'f')
	if a.output != nil {
		listed.OutputSchema = rawjson.Encode(a.output)
	}
	return listed
}

// Call returns the REST call that runs the ability with a tool's arguments.
func (a *Ability) Call(arguments jsontext.Value) (*wprest.Call, error) {
	call := abilities.Run(a.tool.Name, a.tool.Described)
	given := map[string]jsontext.Value{}
	for _, argument := range rawjson.Members(arguments) {
		given[argument.Name] = argument.Value
	}
	switch {
	case a.wrapsInput:
		if input := given[inputName]; input != nil {
			call.Params["input"] = input
		}
		if delete(given, inputName); len(given) > 0 {
			return nil, fmt.Errorf("it takes the argument %q alone, not %.80q", inputName, strings.Join(slices.Sorted(maps.Keys(given)), ", "))
		}
	// With no input at all, WordPress takes the schema's default; and without a schema it accepts nothing else.
	case len(given) > 0, len(rawjson.Members(a.tool.InputSchema)) > 0 && rawjson.At(a.tool.InputSchema, "default") == nil:
		call.Params["input"] = arguments
	}
	return call, nil
}

// Output turns what the ability returned into an object that fits the tool's outputSchema.
func (a *Ability) Output(body jsontext.Value) jsontext.Value {
	if a.wrapsOutput || a.output == nil && body.Kind() != '{' {
		body = rawjson.Object{{Name: outputName, Value: body}}.Value()
	}
	return a.output.conform(body)
}
