package mcp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/mcptest"
)

const person = "person: {user: administrator, auth_source: user}"

func listed(t *testing.T, client *mcptest.Client) map[string]*sdk.Tool {
	t.Helper()
	tools := map[string]*sdk.Tool{}
	for tool, err := range client.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		tools[tool.Name] = tool
	}
	return tools
}

func sameJSON(t *testing.T, what string, got any, want string) {
	t.Helper()
	encoded, err := json.Marshal(got)
	a, b := jsontext.Value(encoded), jsontext.Value(want)
	if err != nil || a.Canonicalize() != nil || b.Canonicalize() != nil || string(a) != string(b) {
		t.Errorf("%s:\n got %s\nwant %s", what, a, b)
	}
}

func TestAnAbilitysInputIsAStrictSchemaAndReachesPHP(t *testing.T) {
	rows := []struct{ name, php, schema, arguments, got string }{
		{"none", `[]`, `{"type":"object","properties":{}}`, `{}`, `null`},
		{"empty", `['type' => 'object', 'properties' => [], 'default' => []]`, `{"type":"object","properties":{}}`, `{}`, `[]`},
		{"draft3", `['type' => 'object', 'properties' => ['a' => ['type' => 'string', 'required' => true], 'b' => ['type' => 'array', 'required' => false]]]`,
			`{"type":"object","required":["a"],"properties":{"a":{"type":"string"},"b":{"type":"array","items":{}}}}`, `{"a":"é & b"}`, `{"a":"\u00e9 & b"}`},
		{"draft4", `['type' => 'object', 'properties' => ['n' => ['type' => 'number', 'minimum' => 0, 'exclusiveMinimum' => true], 's' => ['type' => 'string', 'pattern' => '(?i)\Aa']]]`,
			`{"type":"object","properties":{"n":{"type":"number","exclusiveMinimum":0},"s":{"type":"string"}}}`, `{"s":"A"}`, `{"s":"A"}`},
		{"sloppy", `['type' => 'object', 'properties' => ['n' => ['type' => 'number', 'multipleOf' => 0], 's' => ['type' => 'string', 'minLength' => -1, 'maxLength' => 9, 'pattern' => '^[\w-.]+$'],
			'b' => ['type' => 'string', 'pattern' => '^{a}$'], 'c' => ['type' => 'string', 'pattern' => '^[\w{-]{2,}\d-\]$']]]`,
			`{"type":"object","properties":{"n":{"type":"number"},"s":{"type":"string","maxLength":9},"b":{"type":"string"},"c":{"type":"string","pattern":"^[\\w{-]{2,}\\d-\\]$"}}}`, `{"b":"{a}"}`, `{"b":"{a}"}`},
		{"enums", `['type' => 'object', 'properties' => ['a' => ['type' => 'string', 'enum' => ['', 'é'], 'description' => 'A.'], 'b' => ['type' => 'integer', 'enum' => [1, 2]],
			'c' => ['type' => 'array', 'items' => ['type' => ['string', 'null'], 'enum' => ['x', null]]], 'd' => ['type' => 'string', 'enum' => ['x']]]]`,
			`{"type":"object","properties":{"a":{"type":"string","description":"A. One of: \"\", \"é\"."},"b":{"type":"integer","description":"One of: 1, 2."},
			"c":{"type":"array","items":{"type":["null","string"],"description":"One of: \"x\", null."}},"d":{"type":"string","enum":["x"]}}}`, `{"a":"","b":2}`, `{"a":"","b":2}`},
		{"forms", `['type' => 'object', 'oneOf' => [
			['additionalProperties' => false, 'required' => ['id'], 'properties' => ['id' => ['type' => 'integer'], 'kind' => ['type' => 'string', 'enum' => ['plain'], 'default' => 'plain'], 'of' => ['type' => 'string']]],
			['additionalProperties' => false, 'required' => ['id', 'kind'], 'properties' => ['id' => ['type' => 'integer'], 'kind' => ['type' => 'string', 'enum' => ['group']], 'of' => ['type' => 'array', 'items' => ['type' => 'integer']]]]]]`,
			`{"type":"object","required":["id"],"properties":{"id":{"type":"integer"},"kind":{"type":"string","enum":["plain","group"],"default":"plain"},"of":{"anyOf":[{"type":"string"},{"type":"array","items":{"type":"integer"}}]}},
			"description":"Give the arguments of one of these forms. (1) required: id; optional: kind = \"plain\", of. (2) required: id, kind = \"group\"; optional: of."}`,
			`{"id":1,"kind":"group","of":[2]}`, `{"id":1,"kind":"group","of":[2]}`},
		{"either", `['type' => 'object', 'properties' => ['id' => ['type' => 'integer'], 'slug' => ['type' => 'string']], 'anyOf' => [['required' => ['id']], ['required' => ['slug']]]]`,
			`{"type":"object","properties":{"id":{"type":"integer"},"slug":{"type":"string"}},"description":"Give the arguments of one of these forms. (1) required: id. (2) required: slug."}`, `{"id":1}`, `{"id":1}`},
		{"scalar", `['type' => 'string']`,
			`{"type":"object","required":["input"],"additionalProperties":false,"properties":{"input":{"type":"string"}}}`, `{"input":"x"}`, `"x"`},
		{"list", `['type' => 'array', 'items' => ['type' => 'string']]`,
			`{"type":"object","required":["input"],"additionalProperties":false,"properties":{"input":{"type":"array","items":{"type":"string"}}}}`, `{"input":["x","y"]}`, `["x","y"]`},
	}
	g := start(t, gatewaytest.Config{Agents: person})
	var php strings.Builder
	for _, row := range rows {
		php.WriteString("$add('x/" + row.name + "', ['input_schema' => " + row.php + "]);")
	}
	register(t, g, php.String())
	client := mcptest.Connect(t, g.Agent(t, "person"))
	tools := listed(t, client)
	for _, row := range rows {
		sameJSON(t, row.name, tools["x-"+row.name].InputSchema, row.schema)
		if got := client.Allowed(t, "x-"+row.name, row.arguments).Text("got"); got != row.got {
			t.Errorf("%s: PHP got %s, want %s", row.name, got, row.got)
		}
	}
	says(t, client.Refused(t, enforce.InvalidInput, "x-scalar", `{"value":"x"}`), `"input"`, "value")
	says(t, client.Refused(t, enforce.InvalidInput, "x-draft3", `{"b":[1]}`), "input.a")
	says(t, client.Refused(t, enforce.InvalidInput, "x-none", `[]`), "JSON object")
}

const typedAbilities = `
	$schema = ['input_schema' => ['type' => 'object', 'properties' => [
		'id' => ['type' => ['integer', 'string']], 'key' => ['type' => ['string', 'integer']], 'on' => ['type' => 'boolean'], 'map' => ['type' => 'object'],
	]]];
	$add('x/typed', $schema);
	$add('x/strict', $schema + ['execute_callback' => fn(array $input): array|WP_Error => is_int($input['id']) ? [] : new WP_Error('no_id', 'No such id.', ['status' => 404])]);`

func TestAReadsTypedInputArrivesOrTheRefusalNamesTheField(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, typedAbilities)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	if got := client.Allowed(t, "x-typed", `{"id":5,"on":false,"map":{}}`).Text("got"); got != `{"id":5,"on":false,"map":[]}` {
		t.Errorf("PHP got %s", got)
	}
	client.Allowed(t, "x-strict", `{"id":5}`)
	says(t, client.Refused(t, enforce.InvalidInput, "x-typed", `{"key":5}`), "input.key", "in quotes")
	client.Allowed(t, "x-typed", `{"key":"5"}`)
	says(t, client.Refused(t, enforce.InvalidInput, "x-typed", `{"map":{"a":null}}`), "input.map.a", "Leave it out")
}

func TestASiteThatRestoresNoTypesIsNamedAsTheCause(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, typedAbilities)
	// This takes away what WordPress 7.1 added to the routes of abilities.
	g.Site.Plugin(t, "older", `add_filter('rest_endpoints', function (array $routes): array {
		unset($routes['/wp-abilities/v1/abilities'][0]['args']['namespace']);
		unset($routes['/wp-abilities/v1/abilities/(?P<name>[a-zA-Z0-9\-\/]+?)/run'][0]['args']['input']['sanitize_callback']);
		return $routes;
	});`)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	if got := client.Allowed(t, "x-typed", `{"id":5,"on":"0"}`).Text("got"); got != `{"id":"5","on":"0"}` {
		t.Errorf("PHP got %s", got)
	}
	says(t, client.Refused(t, enforce.InvalidInput, "x-typed", `{"on":false}`), "input.on", `"0"`, "7.1")
	says(t, client.Call(t, "x-strict", `{"id":5,"map":{}}`), "No such id.", "input.id, input.map", "update WordPress")
}

func TestAnAbilitysOutputFitsTheSchemaThatIsListed(t *testing.T) {
	rows := []struct{ name, schema, returns, want string }{
		{"loose", `['type' => 'object', 'properties' => ['id' => ['type' => 'integer'], 'on' => ['type' => 'boolean'], 'map' => ['type' => 'object'], 'ids' => ['type' => 'array', 'items' => ['type' => 'integer']]]]`,
			`['id' => '5', 'on' => '0', 'map' => [], 'ids' => '1,2']`, `{"id":5,"on":false,"map":{},"ids":[1,2]}`},
		{"empty", `['type' => 'object']`, `[]`, `{}`},
		{"list", `['type' => 'array']`, `['a']`, `{"result":["a"]}`},
		{"nothing", `[]`, `null`, `{"result":null}`},
		{"nullable", `['type' => ['object', 'null']]`, `null`, `{"result":null}`},
		{"undeclared", `[]`, `42`, `{"result":42}`},
	}
	g := start(t, gatewaytest.Config{Agents: person})
	var php strings.Builder
	for _, row := range rows {
		php.WriteString("$add('x/" + row.name + "', ['output_schema' => " + row.schema + ", 'execute_callback' => fn(): mixed => " + row.returns + "]);")
	}
	register(t, g, php.String()+`$add('x/fails', ['execute_callback' => fn(): WP_Error => new WP_Error('no_stock', 'Sold out.', ['status' => 409])]);`)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	for _, row := range rows {
		sameJSON(t, row.name, client.Allowed(t, "x-"+row.name, `{}`).Get(""), row.want)
	}
	sameJSON(t, "the schema of a list", listed(t, client)["x-list"].OutputSchema, `{"type":"object","properties":{"result":{"type":"array","items":{}}}}`)
	if failed := client.Call(t, "x-fails", `{}`); !failed.IsError || failed.Text("code") != "no_stock" {
		t.Errorf("the ability's own error came as %v", failed)
	} else {
		says(t, failed, "Sold out.", "will not help")
	}
}

func TestAnnotationsSayWhatTheGatewayHoldsTrue(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person, Site: "abilities: {x/marked: {requires: [read], dangerous: true, write: true}}"})
	register(t, g, `$add('x/marked');`)
	tools := listed(t, mcptest.Connect(t, g.Agent(t, "person")))
	for name, want := range map[string][3]bool{ // read-only, destructive, idempotent
		"lab-count-posts": {true, false, true}, "lab-draft-post": {false, false, false}, "lab-delete-post": {false, true, true},
		"lab-undeclared-write": {false, true, false}, "x-marked": {false, true, false},
	} {
		notes := tools[name].Annotations
		if got := [3]bool{notes.ReadOnlyHint, notes.DestructiveHint == nil || *notes.DestructiveHint, notes.IdempotentHint}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestNamesThatCollideAreLeftOutAndLongOnesStayApart(t *testing.T) {
	long := "x/" + strings.Repeat("long-", 14)
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, `foreach (['shop/order-list', 'shop-order/list', 'post/get', '`+long+`a', '`+long+`b'] as $name) {
		$add($name, ['execute_callback' => fn(): array => ['ran' => $name]]);
	}`)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	names := client.Names(t)
	for _, name := range []string{"shop-order-list", "post-get"} {
		if slices.Contains(names, name) {
			t.Errorf("%s is offered", name)
		}
		says(t, client.Refused(t, enforce.ToolNotPermitted, name, `{}`), "Several tools")
	}
	for _, ability := range []string{long + "a", long + "b"} {
		name := mcp.Name(ability)
		if ran := client.Allowed(t, name, `{}`).Text("ran"); len(name) > 64 || !slices.Contains(names, name) || ran != ability {
			t.Errorf("%s ran %s", name, ran)
		}
	}
}

func TestAWarmListMakesNoCallToWordPress(t *testing.T) {
	g := start(t, gatewaytest.Config{Agents: person})
	register(t, g, `for ($i = 0; $i < 250; $i++) { $add("x/n$i"); }`)
	client := mcptest.Connect(t, g.Agent(t, "person"))
	cold := client.Names(t)
	g.Site.Requests(t)
	warm := client.Names(t)
	if asked := g.Site.Requests(t); !slices.Contains(warm, "x-n249") || !slices.Equal(warm, cold) || len(asked) > 0 {
		t.Errorf("%d tools, then %d, after the requests %v", len(cold), len(warm), asked)
	}
}
