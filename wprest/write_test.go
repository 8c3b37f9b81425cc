package wprest_test

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
)

const endpoint = "https://example.com/index.php"

func TestACallIsWrittenInOneSpelling(t *testing.T) {
	nonce, long := regexp.MustCompile(`_gateway=\w+`), strings.Repeat("x", 5000)
	for _, row := range []struct {
		sent   sent
		writes bool
		want   string
	}{
		{sent{line: "GET /wp-json/a?b[]=1&_envelope"}, false, "GET rest_route=/a&NONCE&b%5B0%5D=1"},
		{sent{line: "HEAD /wp-json/a"}, false, "GET rest_route=/a&NONCE"},
		{sent{line: "GET /wp-json/a"}, true, "POST rest_route=/a&_method=GET"},
		{sent{line: "GET /wp-json/a&b=c"}, false, "GET rest_route=/a%26b%3Dc&NONCE"},
		{sent{line: "GET /wp-json/a?s=" + long}, false, `POST rest_route=/a&_method=GET application/json {"s":"` + long + `"}`},
		{sent{"PUT /wp-json/wp/a?_embed&b=1", formType, "c=2"}, true, `POST rest_route=/wp/a&_method=PUT&_embed= application/json {"b":"1","c":"2"}`},
		// A plugin may tell the query from the body, and take a list.
		{sent{"PUT /wp-json/a?b=1&c=2", formType, "c=2"}, true, `POST rest_route=/a&_method=PUT&b=1 application/json {"c":"2"}`},
		{sent{"POST /wp-json/a?b=1", jsonType, `[0,1,2,3,4,5,6,7,8,9,{}]`}, true, `POST rest_route=/a&b=1 application/json [0,1,2,3,4,5,6,7,8,9,{}]`},
		{sent{"PUT /wp-json/a", jsonType, `{}`}, true, `POST rest_route=/a&_method=PUT application/json {}`},
		{sent{line: "PUT /wp-json/a"}, true, `POST rest_route=/a&_method=PUT`},
		{sent{"DELETE /wp-json/a?b=1", jsonType, `{"force":true}`}, true, `POST rest_route=/a&_method=DELETE&b=1 application/json {"force":true}`},
		{sent{"POST /wp-json/a?b=1", formType + "\n" + attachment, "c=2"}, true, `POST rest_route=/a&b=1 application/octet-stream c=2`},
	} {
		r, err := row.sent.call(t).Request(t.Context(), endpoint, row.writes)
		testkit.Must(t, err)
		got := r.Method + " " + nonce.ReplaceAllString(r.URL.RawQuery, "NONCE")
		if r.Body != nil {
			body, err := io.ReadAll(r.Body)
			testkit.Must(t, err)
			got += " " + r.Header.Get("Content-Type") + " " + string(body)
		}
		if got != row.want {
			t.Errorf("got  %.200s\nwant %.200s", got, row.want)
		}
	}
}

func TestNothingIsWrittenThatPHPWouldDrop(t *testing.T) {
	many := jsontext.Value(`["x"` + strings.Repeat(`,"x"`, 995) + `]`)
	read, upload := sent{line: "GET /wp-json/a"}.call(t), sent{"POST /wp-json/a", attachment, "x"}.call(t)
	for call, want := range map[*wprest.Call]error{
		read.With(wprest.Params{"input": many}):                 wprest.ErrTooLarge,
		upload.With(wprest.Params{"tags": many}):                wprest.ErrTooLarge,
		upload.With(wprest.Params{"a": jsontext.Value("null")}): wprest.ErrInvalid,
	} {
		if _, err := call.Request(t.Context(), endpoint, false); !errors.Is(err, want) {
			t.Errorf("%.80s: got %v, want %v", describe(call), err, want)
		}
	}
}

func TestACloneSharesNothing(t *testing.T) {
	call := sent{"POST /wp-json/a?b=1", attachment, "x"}.call(t)
	before, clone := describe(call), call.Clone()
	clone.Params["b"][1], clone.Params["c"], clone.Files[0].Name = '2', jsontext.Value("1"), "other"
	if describe(call) != before {
		t.Errorf("%s became %s", before, describe(call))
	}
}
