package repeat

import (
	"strings"
	"testing"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/wprest"
)

// judged reads "METHODS route params", or "METHODS route params schema" for an ability.
func judged(spelling string, declares func(string) bool) Judged {
	parts := strings.Fields(spelling)
	r := &ceilingmap.Requirement{Methods: strings.Split(parts[0], ",")}
	if len(parts) > 3 {
		r.Tool = &ceilingmap.Tool{InputSchema: []byte(parts[3])}
	}
	call := &wprest.Call{Method: r.Methods[0], Route: parts[1], Params: wprest.Params{}}
	for _, member := range rawjson.Members([]byte(parts[2])) {
		call.Params[member.Name] = member.Value
	}
	return Judged{call, r, declares, func(name string) bool { return name == "acf" }}
}

func TestAParameterThatNothingDeclaresMakesNoNewMeaning(t *testing.T) {
	repeats := New(&state.State{FingerprintKey: []byte("key")}, nil)
	const listed, open = `{"properties":{"a":{},"o":{"properties":{"a":{}}}}}`, `{"type":"object"}`
	for _, row := range []struct {
		route, schema, first, second string
		same                         bool
	}{
		{"/wp/v2/posts", "", `{"a":1,"x":1}`, `{"a":1,"x":2,"y":3}`, true},
		{"/wp/v2/posts", "", `{}`, `{"a":1}`, false},
		{"/wp/v2/posts", "", `{}`, `{"a":null}`, true},
		{"/wp/v2/posts", "", `{"a":null}`, `{}`, false},
		{"/wp/v2/posts", "", `{"acf":1}`, `{"acf":2}`, false},
		{"/shop/v1/pay", "", `{"a":1,"x":{"y":1}}`, `{"a":1,"x":{"y":"1","z":2},"z":3}`, true},
		{"/shop/v1/pay", "", `{"x":1}`, `{"x":2}`, false},
		{"/shop/v1/pay", "", `{"x":1,"y":1}`, `{"x":1}`, false},
		{"/shop/v1/pay", "", `{"x":[1]}`, `{"x":[1,2]}`, false},
		{"/run", listed, `{"input":{"a":1,"o":{"a":1},"x":1}}`, `{"input":{"a":1,"o":{"a":1,"x":1},"x":2},"x":1}`, true},
		{"/run", listed, `{"input":{"o":{"a":1}}}`, `{"input":{"o":{"a":2}}}`, false},
		{"/run", listed, `{"input":null}`, `{"input":{"x":1}}`, true},
		{"/run", open, `{}`, `{"input":{}}`, true},
		{"/run", open, `{"input":{"x":1}}`, `{"input":{"x":1,"y":1}}`, true},
		{"/run", open, `{"input":{"x":1}}`, `{"input":{"x":2}}`, false},
		{"/run", open, `{"input":"one"}`, `{"input":"two"}`, false},
	} {
		meaning := func(params string) Meaning {
			return repeats.Meaning("blog", judged("POST "+row.route+" "+params+" "+row.schema, func(name string) bool { return name == "a" }))
		}
		if first, second := meaning(row.first), meaning(row.second); (first.ID == second.ID && second.Repeats(first.Extras)) != row.same {
			t.Errorf("%+v", row)
		}
	}
}

func TestAMeaningIgnoresSpellingAndNothingElse(t *testing.T) {
	repeats := New(&state.State{FingerprintKey: []byte("key")}, nil)
	groups := map[string]int{}
	for group, spellings := range [][]string{
		{`POST,PUT /a {}`, `PUT,POST /A {"_fields":"id"}`, `POST,PUT /a {"meta":{}}`, `POST,PUT /a {"context":"view"}`},
		{`DELETE /a {}`, `DELETE /a {"force":"false"}`, `DELETE /a {"force":0}`, `DELETE /a {"context":"edit"}`},
		{`DELETE /a {"force":true}`, `DELETE /a {"force":"True"}`, `DELETE /a {"force":"1"}`},
		{`DELETE /a/50 {}`, `DELETE /a/0050 {}`},
		{`DELETE /a/5 {}`},
		{`GET /a {}`},
		{`GET /a {"context":"edit"}`},
		{`POST /a {"input":{"id":5,"all":true,"tags":[]}}`, `POST /a {"input":{"tags":"","all":"1","id":"5"}}`},
		{`POST /a {"input":{"id":6,"all":true,"tags":[]}}`},
		{`POST /a {"input":{"id":5,"all":false,"tags":[]}}`},
		{`POST /a {"input":{"id":5,"all":true}}`},
		{`POST /a {"tags":[1,2]}`, `POST /a {"tags":["1","\u0032"]}`},
		{`POST /a {"tags":[2,1]}`},
		{`POST /a {"tags":[12]}`},
		{`POST /a {"tags":[[1,2]]}`},
		{`POST /b {"tags":[1,2]}`},
	} {
		for _, spelling := range spellings {
			meaning := repeats.Meaning("blog", judged(spelling, func(string) bool { return true })).ID
			if earlier, seen := groups[meaning]; seen != (spelling != spellings[0]) || seen && earlier != group {
				t.Errorf("%s of group %d: seen before %t, in group %d", spelling, group, seen, earlier)
			}
			groups[meaning] = group
		}
	}
}
