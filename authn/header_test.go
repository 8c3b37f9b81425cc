package authn_test

import (
	"encoding/base64"
	"net/http"
	"testing"

	"wp-agent-gateway/authn"
)

func TestATokenComesAsBearerOrAsTheBasicPassword(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, row := range []struct {
		headers []string
		want    string
	}{
		{[]string{"Bearer a.B.c"}, "a.B.c"},
		{[]string{"bEARER   a.B.c "}, "a.B.c"},
		{[]string{"Basic " + encode("anyone:a.B.c")}, "a.B.c"},
		{[]string{"basic  " + encode(":a.B.c\n")}, "a.B.c"},
		{[]string{"Basic " + encode("a.B.c:")}, ""},
		{[]string{"Basic " + encode("a.B.c")}, ""},
		{[]string{"Basic !!!"}, ""},
		{[]string{"Bearer "}, ""},
		{[]string{"Bearera.B.c"}, ""},
		{[]string{"Digest a.B.c"}, ""},
		{[]string{"a.B.c"}, ""},
		{[]string{"Bearer a.B.c", "Bearer a.B.c"}, ""},
		{[]string{"Bearer a.B.c", ""}, ""},
		{nil, ""},
	} {
		got, ok := authn.FromHeader(http.Header{"Authorization": row.headers})
		if got != row.want || ok != (row.want != "") {
			t.Errorf("FromHeader(%q) = %q, %t; want %q", row.headers, got, ok, row.want)
		}
	}
}
