package repeat

import (
	"strings"
	"testing"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/wprest"
)

func TestADeedIgnoresSpellingAndNothingElse(t *testing.T) {
	repeats := New(&state.State{FingerprintKey: []byte("key")}, nil)
	groups := map[string]int{}
	for group, spellings := range [][]string{
		{`POST,PUT /a {}`, `PUT,POST /A {"_fields":"id"}`, `POST,PUT /a {"input":{}}`, `POST,PUT /a {"input":null}`},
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
			parts := strings.SplitN(spelling, " ", 3)
			methods := strings.Split(parts[0], ",")
			call := &wprest.Call{Method: methods[0], Route: parts[1], Params: wprest.Params{}}
			for _, member := range rawjson.Members([]byte(parts[2])) {
				call.Params[member.Name] = member.Value
			}
			deed := repeats.Deed("blog", call, methods)
			if earlier, seen := groups[deed]; seen != (spelling != spellings[0]) || seen && earlier != group {
				t.Errorf("%s of group %d: seen before %t, in group %d", spelling, group, seen, earlier)
			}
			groups[deed] = group
		}
	}
}
