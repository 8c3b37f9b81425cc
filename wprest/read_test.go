package wprest_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/wprest"
)

var acceptedForms = []struct {
	name string
	sent sent
	want string
}{
	{"pretty path", sent{"GET " + posts, "", ""}, `GET /wp/v2/posts {}`},
	{"extra slashes", sent{"GET /" + posts + "//", "", ""}, `GET /wp/v2/posts {}`},
	{"through index.php", sent{"GET /index.php" + posts, "", ""}, `GET /wp/v2/posts {}`},
	{"rest_route", sent{"GET /?rest_route=%2Fwp%2Fv2%2Fposts&page=2", "", ""}, `GET /wp/v2/posts {"page":"2"}`},
	{"rest_route agreeing with the path", sent{"GET " + posts + "?rest_route=/wp/v2/posts/", "", ""}, `GET /wp/v2/posts {}`},
	{"the index", sent{"GET /wp-json", "", ""}, `GET / {}`},
	{"an inner double slash", sent{"GET /wp-json/t/theme//home", "", ""}, `GET /t/theme//home {}`},
	{"an escape of a plain character", sent{"GET /wp-json/wp/v2/p%6fsts", "", ""}, `GET /wp/v2/posts {}`},
	{"other escapes", sent{"GET /wp-json/a%2Fb%3F", "", ""}, `GET /a%2Fb%3F {}`},
	{"quotes and letters outside ASCII", sent{"GET /?rest_route=/%27%22é", "", ""}, `GET /%27%22%c3%a9 {}`},
	{"override header", sent{"POST " + posts + "/4", jsonType + "\nX-HTTP-Method-Override: DELETE", ""}, `DELETE /wp/v2/posts/4 {}`},
	{"_method in lower case on GET", sent{"GET " + posts + "/4?_method=delete", "", ""}, `DELETE /wp/v2/posts/4 {}`},
	{"overrides that agree", sent{"POST " + posts + "?_method=PUT", "X-HTTP-Method-Override: put", ""}, `PUT /wp/v2/posts {}`},
	{"a body on DELETE", sent{"DELETE " + posts + "/4", jsonType, `{"force":true}`}, `DELETE /wp/v2/posts/4 {"force":true}`},
	{"a JSON body on GET", sent{"GET " + posts, jsonType, `{"page":2}`}, `GET /wp/v2/posts {"page":2}`},
	{"lists in both spellings", sent{"GET " + posts + "?a[]=1&a[]=2&b%5B0%5D=1&b%5B1%5D=2", "", ""}, `GET /wp/v2/posts {"a":["1","2"],"b":["1","2"]}`},
	{"nested and sparse keys", sent{"GET " + posts + "?a[x][y]=1&b[5]=1&b[]=2", "", ""}, `GET /wp/v2/posts {"a":{"x":{"y":"1"}},"b":{"5":"1","6":"2"}}`},
	{"a pair sent twice", sent{"GET " + posts + "?n=2&&n=2&flag&s=a;b+c", "", ""}, `GET /wp/v2/posts {"flag":"","n":"2","s":"a;b c"}`},
	{"query and body agreeing", sent{"POST " + posts + "?id=4&tags[]=1", jsonType, `{"id":4,"tags":[1]}`}, `POST /wp/v2/posts {"id":4,"tags":[1]}`},
	{"values keep their meaning", sent{"POST " + posts, jsonType, `{"a": {}, "b": [], "c": null, "d": 12345678901234567890.10}`}, `POST /wp/v2/posts {"a":{},"b":[],"c":null,"d":12345678901234567890.10}`},
	{"JSON escapes, a BOM and a suffix type", sent{"POST " + posts, "Content-Type: Application/Vnd.Api+JSON; charset=utf-8", "\ufeff" + `{"st\u0061tus":"dr\u0061ft"}`}, `POST /wp/v2/posts {"status":"draft"}`},
	{"PHP's empty object", sent{"POST " + posts, jsonType, `[]`}, `POST /wp/v2/posts {}`},
	{"a form", sent{"PUT " + posts, formType, `title=a+b&meta[k]=%26`}, `PUT /wp/v2/posts {"meta":{"k":"&"},"title":"a b"}`},
	{"multipart, file first", sent{"POST /wp-json/m", multipartType, parts(`name="file"; filename="C:\\x\\a.png"`, "PNG", `name="title"`, "T")}, `POST /m {"title":"T"} file=a.png:PNG`},
	{"a raw file labelled as a form", sent{"POST /wp-json/m?title=T", formType + "\n" + attachment, "status=x"}, `POST /m {"title":"T"} =a.png:status=x`},
	{"a loose disposition", sent{"POST /wp-json/m", "Content-Disposition: filename=my photo.png", "PNG"}, `POST /m {} =my photo.png:PNG`},
	{"an offer of h2c", sent{"GET " + posts, "Upgrade: h2c", ""}, `GET /wp/v2/posts {}`},
	{"reserved names in JSON", sent{"POST " + posts, jsonType, `{"_method":"post","_envelope":1,"rest_route":"/wp/v2/posts"}`}, `POST /wp/v2/posts {}`},
}

func TestAcceptedFormsGiveOneCall(t *testing.T) {
	for _, row := range acceptedForms {
		t.Run(row.name, func(t *testing.T) {
			if got := describe(row.sent.call(t)); got != row.want {
				t.Errorf("got  %s\nwant %s", got, row.want)
			}
		})
	}
}

func TestRefusedFormsNameTheirCause(t *testing.T) {
	get := func(target string) sent { return sent{line: "GET " + target} }
	post := func(header, body string) sent { return sent{"POST " + posts, header, body} }
	for kind, byCause := range map[error]map[string][]sent{
		wprest.ErrNotREST: {
			"Only the REST API":   {get("/"), get("/wp-login.php"), get("/xmlrpc.php?rest_route=/"), get("/WP-JSON/x"), get("/wp%2Djson/x"), get("/?p=1")},
			"starts with a slash": {get("/?rest_route="), get("/?rest_route=0"), get("/?rest_route[]=/x")},
			"upgrades":            {{"GET " + posts, "Upgrade: websocket", ""}},
			"no method":           {{line: "TRACE " + posts}},
		},
		wprest.ErrAmbiguous: {
			"rest_route names": {get(posts + "?rest_route=/x"), post(formType, "rest_route=/x"), post(jsonType, `{"rest_route":"/x"}`), post(multipartType, parts(`name="rest_route"`, "/x"))},
			"two methods": {
				{line: "HEAD " + posts + "?_method=POST"}, {line: "DELETE " + posts + "?_method=GET"}, post(formType, "_method=DELETE"),
				{"GET " + posts + "?_method=DELETE", "X-HTTP-Method-Override: GET", ""}, post("X-HTTP-Method-Override: PUT\nX-HTTP-Method-Override: DELETE", ""),
			},
			"servers read in different ways": {get(posts + `/4\`), get(posts + "/4%0A"), get(posts + "/../x"), get(posts + "/%2e%2E/x"), get("/?rest_route=/a%00")},
			"PHP would rewrite": {
				get(posts + "?rest.route=/x"), get(posts + "?+status=x"), get(posts + "?rest[route=x"), get(posts + "?a%00b=x"), get(posts + "?a[b]c=x"),
				get(posts + "?a[+]=x"), get(posts + "?=x"), post(multipartType, parts(`name="a.b"; filename="a.png"`, "x")),
				post(multipartType, parts(`name='a'`, "x")),
			},
			"given twice":            {get(posts + "?a=1&a=2"), get(posts + "?a=1&a[]=1"), get(posts + "?a[]=1&a=1"), get(posts + "?a[]=1&a[0]=2")},
			"negative or huge index": {get(posts + "?a[-5]=1&a[]=2"), get(posts + "?a[2147483648]=1&a[]=2")},
			"different values":       {{"POST " + posts + "?status=draft", jsonType, `{"status":"publish"}`}, {"POST " + posts + "?content=x", jsonType, `{"content":null}`}},
			"member twice":           {post(jsonType, `{"a":1,"\u0061":2}`), post(jsonType, `{"a":{"b":1,"b":1}}`)},
			"one sure way":           {post("", "a=1"), post("Content-Type: text/json", "{}"), post(formType+", application/json", "{}"), post(formType+"\n"+jsonType, "{}")},
			"looks like JSON":        {post(formType, `{"a":1}`)},
			"WordPress ignores":      {{"GET " + posts, formType, "a=1"}, {"GET " + posts, attachment, "x"}},
		},
		wprest.ErrInvalid: {
			"not valid JSON":       {post(jsonType, `{"a":`), post(jsonType, `{} {}`), post(jsonType, "{\"a\":\"\xff\"}"), post(jsonType, `{"a":"\ud800"}`)},
			"object of parameters": {post(jsonType, `"a"`), post(jsonType, `[1]`)},
			"starts no escape":     {get(posts + "?a=100%"), get("/?rest_route=/a%25")},
			"not UTF-8":            {get(posts + "?a=%ff")},
			"not a method":         {get(posts + "?_method=PURGE"), get(posts + "?_method[]=GET")},
			"_jsonp":               {get(posts + "?_jsonp=f")},
			"uncompressed":         {post(jsonType+"\nContent-Encoding: gzip", "x")},
			"could not be read":    {post(multipartType, "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\ncut short")},
			"no usable name":       {post("Content-Disposition: attachment", "x"), post("Content-Disposition: attachment; filename=..", "x")},
			"hexadecimal":          {post(attachment+"\nContent-MD5: any text", "x")},
		},
	} {
		for cause, requests := range byCause {
			for _, request := range requests {
				if _, err := request.read(t, roomy()); !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
					t.Errorf("%q: got %v, want %q because of %q", request, err, kind, cause)
				}
			}
		}
	}
}

func TestEachLimitAdmitsItsSizeAndNoMore(t *testing.T) {
	limits := wprest.Limits{Body: 100, Upload: 5000, Depth: 4, Pairs: 30}
	repeat, post := strings.Repeat, "POST "+posts
	for _, row := range []struct {
		named  string
		most   int
		ofSize func(n int) sent
	}{
		{"limits.body", 100, func(n int) sent { return sent{post, jsonType, "{" + repeat(" ", n-2) + "}"} }},
		{"limits.body", 100, func(n int) sent { return sent{post, formType, repeat("a", n)} }},
		{"limits.body", 100, func(n int) sent {
			return sent{post, multipartType, parts(`name="a"`, "x", `name="b"`, repeat("x", n-3))}
		}},
		{"limits.upload", 5000, func(n int) sent { return sent{post, attachment, repeat("x", n)} }},
		{"limits.depth", 4, func(n int) sent { return sent{post, jsonType, repeat(`{"a":`, n) + "1" + repeat("}", n)} }},
		{"limits.depth", 4, func(n int) sent { return sent{line: post + "?a" + repeat("[a]", n-1)} }},
		{"limits.pairs", 30, func(n int) sent { return sent{line: post + "?" + repeat("a[]=1&", n)} }},
		{"limits.pairs", 30, func(n int) sent { return sent{post, formType, repeat("a&", n)} }},
		{"20 files", 20, func(n int) sent {
			return sent{post, multipartType, repeat("--b\r\nContent-Disposition: form-data; name=\"f[]\"; filename=\"a\"\r\n\r\nx\r\n", n) + "--b--\r\n"}
		}},
		{"2048 bytes", 2048, func(n int) sent { return sent{line: "GET /wp-json/" + repeat("a", n-1)} }},
	} {
		for _, chunked := range []bool{false, true} {
			for _, size := range []int{row.most, row.most + 1} {
				r, err := row.ofSize(size).request()
				testkit.Must(t, err)
				if chunked {
					r.ContentLength = -1
				}
				call, err := wprest.Read(r, limits)
				if err == nil {
					call.Close()
				}
				if named := errors.Is(err, wprest.ErrTooLarge) && strings.Contains(err.Error(), row.named); size == row.most && err != nil || size > row.most && !named {
					t.Errorf("%s at %d, chunked %t: got %v", row.named, size, chunked, err)
				}
			}
		}
	}
}

func TestABodyThatStallsIsTooSlowUnlessItIsDeclaredTooLarge(t *testing.T) {
	for _, header := range []string{jsonType, multipartType, attachment} {
		for length, want := range map[int64]error{10: wprest.ErrTooSlow, 1 << 30: wprest.ErrTooLarge} {
			r, err := sent{"POST " + posts, header, ""}.request()
			testkit.Must(t, err)
			r.Body, r.ContentLength = io.NopCloser(iotest.ErrReader(os.ErrDeadlineExceeded)), length
			if _, err := wprest.Read(r, roomy()); !errors.Is(err, want) {
				t.Errorf("%s of %d bytes: got %v, want %v", header, length, err, want)
			}
		}
	}
}

func TestUploadsLeaveNothingInTheSpoolDirectory(t *testing.T) {
	limits := roomy()
	limits.SpoolDir = t.TempDir()
	_, err := sent{"POST " + posts, attachment, "x"}.read(t, limits)
	testkit.Must(t, err)
	if left, err := os.ReadDir(limits.SpoolDir); err != nil || len(left) > 0 {
		t.Errorf("found %v, %v", left, err)
	}
}

func TestBatchItemsAreReadAsStrictlyAsAnyCall(t *testing.T) {
	read := func(requests string) ([]*wprest.Call, error) {
		return sent{"POST /wp-json/batch/v1", jsonType, `{"requests":[` + requests + `]}`}.call(t).Items(roomy())
	}
	items, err := read(`{"path":"/a/?x=1","body":{"y":null},"headers":{"Cookie":"c"}},{"method":"DELETE","path":"/b"}`)
	testkit.Must(t, err)
	if got, want := describe(items[0])+", "+describe(items[1]), `POST /a {"x":"1","y":null}, DELETE /b {}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for requests, want := range map[string]error{
		``:                                 wprest.ErrInvalid,
		`{"method":"GET","path":"/a"}`:     wprest.ErrInvalid,
		`{"method":["PUT"],"path":"/a"}`:   wprest.ErrInvalid,
		`{"path":"/BATCH/v1/"}`:            wprest.ErrInvalid,
		`{"path":"/a","body":"x=1"}`:       wprest.ErrInvalid,
		`{"path":"//host/a"}`:              wprest.ErrAmbiguous,
		`{"path":"/a#b"}`:                  wprest.ErrAmbiguous,
		`{"path":"/a?x=1","body":{"x":2}}`: wprest.ErrAmbiguous,
		`{"path":"/a?rest_route=/b"}`:      wprest.ErrAmbiguous,
		`{"path":"/a?_method=DELETE"}`:     wprest.ErrAmbiguous,
		strings.Repeat(`{},`, 25) + `{}`:   wprest.ErrTooLarge,
	} {
		if _, err := read(requests); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", requests, err, want)
		}
	}
}
