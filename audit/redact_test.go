package audit

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"wp-agent-gateway/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(m.Run())
}

func paramsOf(t testing.TB, object string) (params map[string]jsontext.Value) {
	t.Helper()
	testkit.Must(t, json.Unmarshal([]byte(object), &params, lenient))
	return params
}

func TestSecretKeysAreRedactedInAnySpellingAndInnocentsKept(t *testing.T) {
	for secret, keys := range map[bool]string{
		true: `api_key apiKey APIKey X-Api-Key apikey user_pass userPass SMTPPass pass1 PaSs client_secret password
			pAsSwOrD new_password2 pwd access_token refreshtoken tokens Authorization Set-Cookie _wpnonce
			credentials private.key auth[user] auth consumer_key jwt secretary_token`,
		false: `author author_name authority keywords key meta_key passage passenger compass bypass status slug
			secretary max_tokens tokenizer announce monkey ping_status shipping title`,
	} {
		for key := range strings.FieldsSeq(keys) {
			in := fmt.Sprintf(`{%[1]q:{"a":1},"~":[{"b":{%[1]q:{"a":1}}}]}`, key)
			want := in
			if secret {
				want = strings.ReplaceAll(in, `{"a":1}`, redactedJSON)
			}
			if got, changed := Redact(paramsOf(t, in), nil, 4096); string(got) != want || changed != secret {
				t.Errorf("%s: got %s, %v", key, got, changed)
			}
		}
	}
}

func TestRedactKeepsMeaningAndHidesSecrets(t *testing.T) {
	for _, row := range []struct {
		name, in, want string
		paths          []Path
	}{
		{"nothing", `{}`, `{}`, nil},
		{"values", `{"b":[ {},[],null,1e999,12345678901234567890 ],"a":""}`, `{"a":"","b":[{},[],null,1e999,12345678901234567890]}`, nil},
		{"escaped key", `{"a":{"t\u006fken":1}}`, `{"a":{"token":"[redacted]"}}`, nil},
		{"JWTs in text", `{"a":"x ` + sampleJWT + ` y=` + sampleJWT + `&z"}`, `{"a":"x [redacted] y=[redacted]&z"}`, nil},
		{"escaped JWT", `{"a":["\u0065` + sampleJWT[1:] + `"]}`, `{"a":["[redacted]"]}`, nil},
		{"JWTs as keys", `{"` + sampleJWT + `":1,"` + sampleJWT + `x":2}`, `{"[redacted]":1}`, nil},
		{"not a JWT", `{"a":"heyJude.mp3"}`, `{"a":"heyJude.mp3"}`, nil},
		{"invalid UTF-8", "{\"a\":{\"\xff\":\"\xff\",\"\xfe\":2}}", "{\"a\":{\"\ufffd\":\"\ufffd\"}}", nil},
		{"path", `{"a":{"b":1,"c":2},"b":3}`, `{"a":{"b":"[redacted]","c":2},"b":3}`, []Path{{"a", "b"}}},
		{"any member", `{"a":{"x":{"b":1,"c":2}}}`, `{"a":{"x":{"b":"[redacted]","c":2}}}`, []Path{{"a", "*", "b"}}},
		{"index", `{"a":[1,2]}`, `{"a":[1,"[redacted]"]}`, []Path{{"a", "1"}}},
		{"through a list", `{"a":[{"b":1}]}`, `{"a":[{"b":"[redacted]"}]}`, []Path{{"a", "b"}}},
		{"empty path", `{"a":1}`, `{"a":"[redacted]"}`, []Path{{}}},
	} {
		params := paramsOf(t, row.in)
		got, changed := Redact(params, row.paths, 4096)
		if string(got) != row.want || changed != strings.Contains(row.want, redactedText) {
			t.Errorf("%s: got %s, %v", row.name, got, changed)
		}
		if fmt.Sprint(params) != fmt.Sprint(paramsOf(t, row.in)) {
			t.Errorf("%s: the caller's parameters were changed", row.name)
		}
	}
}

func TestValuesThatAreNotJSONAreNotCopied(t *testing.T) {
	got, _ := Redact(map[string]jsontext.Value{"a": []byte(`{"token":"x`), "b": nil, "c": []byte("1")}, nil, 4096)
	if want := `{"a":"[invalid]","b":"[invalid]","c":1}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestShortValuesSurviveBesideLongOnes(t *testing.T) {
	for name, long := range map[string]string{
		"16 MiB of text": `"` + strings.Repeat("x", 16<<20) + ` ` + sampleJWT + `"`,
		"JWTs at a cut":  `"` + strings.Repeat(sampleJWT+` é\n\u0001`, 99) + `"`,
		"long list":      `[` + strings.Repeat(`1,`, 9999) + `{"token":1}]`,
		"long number":    `[{"token":1},` + strings.Repeat("9", 9999) + `]`,
		"deep":           `[{"token":1},` + strings.Repeat("[", 999) + strings.Repeat("]", 1000),
	} {
		in := `{"content":` + long + `,"input":{"content":` + long + `,"status":"publish"},"status":"draft"}`
		got, changed := Redact(paramsOf(t, in), nil, 512)
		text := string(got)
		if !got.IsValid() || len(got) > 512 || !changed || strings.Contains(text, jwtStart) ||
			!strings.Contains(text, `"status":"publish"`) || !strings.Contains(text, `"status":"draft"`) ||
			!strings.Contains(text, ellipsis) && !strings.Contains(text, truncatedJSON) {
			t.Errorf("%s: got %s, %v", name, got, changed)
		}
	}
	if _, changed := Redact(paramsOf(t, `{"a":"`+strings.Repeat("x", 999)+`"}`), nil, 512); changed {
		t.Error("shortening counted as redaction")
	}
}

func drawObject(t *rapid.T, depth int) map[string]any {
	object := map[string]any{"api_key": "hunter2"}
	text := rapid.OneOf(rapid.String(), rapid.StringN(50, 200, -1), rapid.SampledFrom([]string{"[truncated]", sampleJWT, `\"\`}))
	for range rapid.IntRange(0, 5).Draw(t, "members") {
		var value any = text.Draw(t, "value")
		if kind := rapid.IntRange(0, 2).Draw(t, "kind"); depth > 0 && kind == 1 {
			value = drawObject(t, depth-1)
		} else if depth > 0 && kind == 2 {
			value = []any{value, drawObject(t, depth-1), nil}
		}
		object[text.Draw(t, "name")] = value
	}
	return object
}

func TestRedactAlwaysGivesAValidObjectWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		in, err := json.Marshal(drawObject(rt, 3), json.Deterministic(true))
		testkit.Must(t, err)
		params := paramsOf(t, string(in))
		for _, limit := range []int{0, rapid.IntRange(64, 400).Draw(rt, "small"), rapid.IntRange(400, 4000).Draw(rt, "large")} {
			got, changed := Redact(params, nil, limit)
			if !got.IsValid() || got.Kind() != '{' || len(got) > max(limit, 64) || !changed ||
				strings.Contains(string(got), "hunter2") || strings.Contains(string(got), sampleJWT[:8]) {
				rt.Fatalf("limit %d: got %s, %v", limit, got, changed)
			}
		}
	})
}

func TestSensitivePathsFollowTheSchema(t *testing.T) {
	for schema, want := range map[string]string{
		``: `[]`, `[]`: `[]`, `{"properties":[],"items":[],"additionalProperties":false}`: `[]`,
		`{"properties":{"secret":{"type":"string"},"a":{"sensitive":false}}}`:                                      `[]`,
		`{"properties":{"a":{"sensitive":true},"b":{"x-sensitive":1},"c":{"secret":true},"d":{"writeOnly":true}}}`: `[[input a] [input b] [input c] [input d]]`,
		`{"items":{"properties":{"a":{"secret":true}}}}`:                                                           `[[input * a]]`,
		`{"items":[{},{"secret":true}]}`:                                                                           `[[input 1]]`,
		`{"additionalProperties":{"secret":true},"patternProperties":{"^x":{"secret":true}}}`:                      `[[input *]]`,
		`{"oneOf":[[],{"anyOf":[{"allOf":[{"properties":{"a":{"secret":true}}}]}]}]}`:                              `[[input a]]`,
		`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"properties":{"b":{"secret":true}}}}}`:             `[[input a]]`,
		`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"$ref":"#/$defs/a"}}}`:                             `[]`,
		`{"writeOnly":true}`: `[[input]]`,
		`{"properties":`:     `[[input]]`,
	} {
		if got := fmt.Sprint(SensitivePaths("input", jsontext.Value(schema), nil)); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
	for root, want := range map[string]string{"input": `[[input a b] [input c *]]`, "": `[[a b] [c *]]`} {
		if got := fmt.Sprint(SensitivePaths(root, nil, []string{" a.b ", "", "c.*"})); got != want {
			t.Errorf("declared under %q: got %s, want %s", root, got, want)
		}
	}
}
