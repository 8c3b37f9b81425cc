package adapter

import (
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/abilities"
	"wp-agent-gateway/wprest"
)

// abilityName follows WP_Abilities_Registry::register.
var abilityName = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9-]+$`)

// Translate returns the REST call that does what the message asks, and its way to the server.
// A message that names no ability stands for a read of the list of abilities.
func (n *Names) Translate(m *Message) (*wprest.Call, *Channel, error) {
	c := &Channel{Server: n.Server.Route, Method: m.Method, Name: m.name}
	input := m.arguments
	var err error
	switch {
	case runs[m.Method] == nil || c.calls(discoverTool):
		return &wprest.Call{Method: http.MethodGet, Route: ceilingmap.AbilitiesRoute, Params: wprest.Params{}}, c, nil
	case c.needsTracing():
		c.Ability, err = n.trace(runs[m.Method], m.name)
	default:
		c.Ability, input, err = innerCall(m)
	}
	if err != nil {
		return nil, nil, err
	}
	if c.calls(describeTool) {
		return &wprest.Call{Method: http.MethodGet, Route: ceilingmap.AbilitiesRoute + "/" + c.Ability, Params: wprest.Params{}}, c, nil
	}
	var described, schema jsontext.Value
	if tool := n.Rules.Ability(c.Ability); tool != nil {
		described, schema = tool.Described, tool.InputSchema
	}
	if c.Wrapped = c.needsTracing() && c.Method == callTool && isWrapped(schema); c.Wrapped {
		arguments := rawjson.Members(input)
		if input = arguments.Get("input"); len(arguments.Without("input")) > 0 {
			return nil, nil, invalid(`The tool %.80q takes one argument, "input".`, c.Name)
		}
	} else if input == nil && !isEmpty(schema) && c.Method != readResource {
		input = jsontext.Value("{}")
	}
	return abilities.Run(c.Ability, described).With(wprest.Params{"input": input}), c, nil
}

// innerCall reads the arguments of the adapter's own tools that name an ability.
func innerCall(m *Message) (ability string, input jsontext.Value, err error) {
	arguments := rawjson.Members(m.arguments)
	ability = rawjson.String(arguments.Get("ability_name"))
	if m.name == executeTool {
		input = arguments.Get("parameters")
		arguments = arguments.Without("parameters")
	}
	switch others := arguments.Without("ability_name"); {
	case len(others) > 0:
		err = invalid("The tool %q has no argument %.40q.", m.name, others[0].Name)
	case len(ability) > 200 || !abilityName.MatchString(ability):
		err = invalid("ability_name must be an ability's exact name, such as \"acme/draft-post\", and is %.80q.", ability)
	case isEmpty(input):
		input = nil
	case input.Kind() != '{':
		err = invalid("parameters must be an object.")
	}
	return ability, input, err
}

// isWrapped follows SchemaTransformer::transform_to_object_schema.
func isWrapped(schema jsontext.Value) bool {
	declared := rawjson.At(schema, "type")
	return declared != nil && declared.Kind() != 'n' && rawjson.String(declared) != "object"
}
