package schema

import (
	_ "embed"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/wptest"
)

var seed = flag.Uint64("schema.seed", 1, "seed of the generated schemas and inputs")

//go:embed testdata/oracle.php
var oracle string

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

// trial is a schema as a plugin registers it, and inputs for it. "" is no input.
type trial struct {
	schema string
	inputs []string
}

type answer struct {
	Shown   string   `json:"shown"`
	Accepts []bool   `json:"accepts"`
	Coerced []string `json:"coerced"`
}

func askWordPress(t *testing.T, trials []trial) []answer {
	t.Helper()
	var questions []map[string]any
	for _, trial := range trials {
		var bodies []string
		for _, input := range trial.inputs {
			if input != "" {
				input = `"input":` + input
			}
			bodies = append(bodies, "{"+input+"}")
		}
		questions = append(questions, map[string]any{"schema": trial.schema, "bodies": bodies})
	}
	stdin, err := json.Marshal(questions)
	if err != nil {
		t.Fatal(err)
	}
	var answers []answer
	out := wptest.Open(t).PHP(t, oracle, stdin)
	if err := json.Unmarshal(out, &answers); err != nil || len(answers) != len(trials) {
		t.Fatalf("%d answers to %d trials: %v: %.500s", len(answers), len(trials), err, out)
	}
	return answers
}

// compare fails on any false refusal, and if fewer than the given share of WordPress's refusals are caught.
func compare(t *testing.T, trials []trial, leastCaught float64) {
	t.Helper()
	var cache Cache
	var accepted, refused, caught, wrong int
	for i, answer := range askWordPress(t, trials) {
		for j, input := range trials[i].inputs {
			fault := cache.Check(jsontext.Value(answer.Shown), jsontext.Value(input))
			if !answer.Accepts[j] {
				refused++
				if fault != nil {
					caught++
				}
				continue
			}
			accepted++
			if fault == nil { // a site may also show the schema as it was registered
				fault = cache.Check(jsontext.Value(trials[i].schema), jsontext.Value(input))
			}
			if fault != nil {
				t.Errorf("refused what WordPress accepts: %v\nschema %s\ninput  %s", *fault, trials[i].schema, input)
				if wrong++; wrong == 10 {
					t.FailNow()
				}
			}
		}
	}
	share := float64(caught) / float64(refused)
	t.Logf("WordPress accepted %d and refused %d, of which %d (%.1f%%) were caught", accepted, refused, caught, 100*share)
	if accepted < refused/4 || refused < accepted/4 {
		t.Error("the inputs are too one-sided to prove much")
	}
	if share < leastCaught {
		t.Errorf("want at least %.0f%% caught", 100*leastCaught)
	}
}

func TestNeverRefusesWhatWordPressAccepts(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	trials := make([]trial, 1500)
	for i := range trials {
		trials[i] = trial{g.schema(1+i%3, false), []string{""}}
		for range 11 {
			trials[i].inputs = append(trials[i].inputs, g.input(jsontext.Value(trials[i].schema)))
		}
	}
	compare(t, trials, 0.8) // the rest is left to the site, such as the schemas broken on purpose
}

func TestTextsThatAreRestoredReachAnAbilityAsTheirValuesWould(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 1))}
	trials := make([]trial, 600)
	for i := range trials {
		trials[i].schema = g.schema(1+i%3, false)
		for range 6 {
			input := jsontext.Value(g.input(jsontext.Value(trials[i].schema)))
			trials[i].inputs = append(trials[i].inputs, string(input), string(AsTexts(input)))
		}
	}
	var cache Cache
	compared := 0
	for i, answer := range askWordPress(t, trials) {
		for j := 0; j < len(answer.Accepts); j += 2 {
			input := trials[i].inputs[j]
			fields := cache.TypedFields(jsontext.Value(answer.Shown), jsontext.Value(input))
			if !answer.Accepts[j] || !answer.Accepts[j+1] || len(fields) == 0 || slices.ContainsFunc(fields, func(f TypedField) bool { return !f.Restored }) {
				continue
			}
			if compared++; answer.Coerced[j] != answer.Coerced[j+1] {
				t.Errorf("%s arrives as %s, and from a query as %s\nschema %s", input, answer.Coerced[j], answer.Coerced[j+1], answer.Shown)
			}
		}
	}
	if compared < 200 {
		t.Errorf("only %d inputs were compared", compared)
	}
}

// Under oneOf, a match that PCRE would not make is as much a false refusal as a missed one.
func TestPatternsAreJudgedOnlyWherePCREAgrees(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	texts := split(`"" | "a" | "aa" | "ab1" | "a\n" | "a\nb" | "é" | "a-b.#" | " " | "\u000b" | "a{,2}" | "]:="`)
	var trials []trial
	for range 500 {
		pattern := rawjson.Quote(g.pattern())
		trials = append(trials,
			trial{fmt.Sprintf(`{"type":"string","pattern":%s}`, pattern), texts},
			trial{fmt.Sprintf(`{"type":"string","oneOf":[{"pattern":%s},{}]}`, pattern), texts})
	}
	compare(t, trials, 0.3)
}

func TestOrdinaryInputsGetWordPressAnswerAndAPath(t *testing.T) {
	const post = `{"type":"object","additionalProperties":false,"properties":{
		"title":{"type":"string","required":true,"minLength":1,"maxLength":3},
		"status":{"type":"string","enum":["draft","a/b"]},
		"count":{"type":"integer","minimum":1,"maximum":9,"exclusiveMaximum":true},
		"items":{"type":"array","maxItems":2,"items":{"type":"object","required":["id"]}}}}`
	const ids = `{"type":"array","uniqueItems":true,"items":{"type":"integer"}}`
	rows := []struct{ schema, input, want string }{
		{post, `{"title":"éé😀","count":"8","status":"a\/b","items":[]}`, ""},
		{post, ``, "input: It must be of type object."},
		{post, `[]`, "input.title: It is required."},
		{post, `{"title":5}`, "input.title: It must be of type string."},
		{post, `{"title":""}`, "input.title: It has too few characters: the minimum is 1."},
		{post, `{"title":"hunter2"}`, "input.title: It has too many characters: the maximum is 3."},
		{post, `{"title":"a","status":"hunter2"}`, `input.status: It must be one of: "draft", "a/b".`},
		{post, `{"title":"a","count":1.5}`, "input.count: It must be of type integer."},
		{post, `{"title":"a","count":0}`, "input.count: It must be at least 1."},
		{post, `{"title":"a","count":"9"}`, "input.count: It must be less than 9."},
		{post, `{"title":"a","items":[{"id":1},{}]}`, "input.items[1].id: It is required."},
		{post, `{"title":"a","items":[{"id":1},{"id":1},{"id":1}]}`, "input.items: It has too many items: the maximum is 2."},
		{post, `{"headline":"a"}`, "input.headline: There is no such property. The schema names: title, status, count, items."},
		{post, `{"a.\u001b\u202e":1}`, `input["a.\x1b\u202e"]: There is no such property. The schema names: title, status, count, items.`},
		{ids, `"1, 2"`, ""},
		{ids, `7`, ""},
		{ids, `{"0":"1","3":"2"}`, ""},
		{ids, `"1,x"`, "input[1]: It must be of type integer."},
		{ids, `[1,2,1]`, "input[2]: It repeats an earlier item, and items must be unique."},
		{`{"type":"boolean"}`, `"FALSE"`, ""},
		{`{"type":"number"}`, `" 1.e3 "`, ""},
		{`{"type":"number"}`, `"0x1p2"`, "input: It must be of type number."},
		{`{"type":["string","null"]}`, `1`, "input: It must be of type string or null."},
		{`{"type":"object","default":[]}`, ``, ""},
		{`{"type":"integer","default":3}`, `null`, ""},
		{`{"type":"object","default":[],"required":["a"]}`, ``, "input.a: It is required."},
		{`{"type":"object","required":[],"properties":{"a":{"type":"string","required":true}}}`, `{}`, ""},
		{`{"type":"string","format":"uri","const":"a","not":{},"allOf":[{"type":"null"}],"$ref":"other.json"}`, `"b c"`, ""},
		{`{"type":"string","format":"date-time"}`, `"2030-01-31"`, "input: It must be a date and time, such as 2030-01-31T09:00:00Z."},
		{`{"type":"string","pattern":"^\\d+$"}`, `"x"`, `input: It must match the pattern ^\d+$.`},
		{`{"type":"string","pattern":"^\\d+$"}`, `"٣"`, ""},
		{`{"type":"string","pattern":"^(?!a)"}`, `"b"`, ""},
		{`{"anyOf":[{"type":"null"},{"type":"object","required":["a"]}]}`, `{}`, "input.a: It is required."},
		{`{"anyOf":[{"type":"null"},{"type":"integer"}]}`, `"x"`, "input: It matches none of the forms that the schema allows."},
		{`{"oneOf":[{"type":"string"},{"type":"integer"}]}`, `"1"`, "input: It matches more than one of the forms in oneOf, and must match exactly one."},
	}
	var trials []trial
	for _, row := range rows {
		trials = append(trials, trial{row.schema, []string{row.input}})
	}
	var cache Cache
	for i, answer := range askWordPress(t, trials) {
		row := rows[i]
		if answer.Accepts[0] != (row.want == "") {
			t.Errorf("%s with %s: WordPress accepts: %t", row.schema, row.input, answer.Accepts[0])
		}
		for _, schema := range []string{answer.Shown, row.schema} {
			if got := describe(cache.Check(jsontext.Value(schema), jsontext.Value(row.input))); got != row.want {
				t.Errorf("%s with %s:\ngot  %s\nwant %s", schema, row.input, got, row.want)
			}
		}
	}
}
