package wprest_test

import (
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

var (
	oddText = rapid.SampledFrom([]string{"", "x", "a b", "é", "&=+%;", `\'"`, "\x00", "\r\n--b\r\n", "0", "null"})
	oddKey  = rapid.SampledFrom([]string{"", "", "0", "1", "5", "01", "-0", "-5", "+1", "1073741823", "2147483648", "9223372036854775807", "k", " k", "k.l", " ", "\tk", "é", "[", "'", "\x00"})
	oddName = rapid.SampledFrom([]string{"a", "a", "a", "a", "b", "b", "7", "é", "a;b", "input", "password", "_embed", "a.b", " a", "a]", "a[", "a\u00a0"})
	pairs   = rapid.Custom(func(t *rapid.T) string {
		var written []string
		for range rapid.IntRange(1, 4).Draw(t, "pairs") {
			name := oddName.Draw(t, "name")
			for _, key := range rapid.SliceOfN(oddKey, 0, 2).Draw(t, "keys") {
				name += "[" + key + "]"
			}
			written = append(written, url.QueryEscape(name)+"="+url.QueryEscape(oddText.Draw(t, "value")))
		}
		return strings.Join(written, "&")
	})
)

func oddValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 0:
		return rapid.SampledFrom([]any{nil, true, false, 0, 1.5}).Draw(t, "scalar")
	case kind == 1 && depth > 0:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return oddValue(t, depth-1) }), 0, 2).Draw(t, "list")
	case kind == 2 && depth > 0:
		return map[string]any{oddKey.Draw(t, "key"): oddValue(t, depth-1)}
	}
	return oddText.Draw(t, "text")
}

// asPHP decodes JSON with each list as a map, since PHP has one type for both.
func asPHP(text jsontext.Value) any {
	var byKey func(any) any
	byKey = func(value any) any {
		entries := map[string]any{}
		switch container := value.(type) {
		case []any:
			for i, element := range container {
				entries[strconv.Itoa(i)] = byKey(element)
			}
		case map[string]any:
			for key, member := range container {
				entries[key] = byKey(member)
			}
		default:
			return value
		}
		return entries
	}
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return err.Error()
	}
	return byKey(value)
}

func TestPHPReadsEveryAcceptedQueryAsWeDo(t *testing.T) {
	var queries []string
	var ours []jsontext.Value
	for seed := range 4000 {
		query := pairs.Example(seed)
		if call, err := (sent{line: "GET " + posts + "?" + query}).read(t, roomy()); err == nil {
			queries, ours = append(queries, query), append(ours, call.Params.Object())
		}
	}
	const parse = `echo json_encode(array_map(function (string $query): array {
		parse_str($query, $params);
		return $params;
	}, explode("\n", stream_get_contents(STDIN))));`
	var theirs []jsontext.Value
	testkit.Must(t, json.Unmarshal(wptest.Open(t).PHP(t, parse, []byte(strings.Join(queries, "\n"))), &theirs))
	if len(theirs) != len(queries) || len(queries) < 1000 {
		t.Fatalf("PHP parsed %d of %d queries, want all of 1,000 or more", len(theirs), len(queries))
	}
	for i, query := range queries {
		if !reflect.DeepEqual(asPHP(ours[i]), asPHP(theirs[i])) {
			t.Errorf("%s\nours  %s\nPHP's %s", query, ours[i], theirs[i])
		}
	}
}

const echoPlugin = `add_filter('rest_pre_dispatch', function (mixed $result, WP_REST_Server $server, WP_REST_Request $request): never {
	$files = array_map(fn(array $file): array => [$file['name'], hash_file('sha256', $file['tmp_name'])], $request->get_file_params());
	if ($disposition = $request->get_header_as_array('content_disposition')) {
		$files[''] = [WP_REST_Attachments_Controller::get_filename_from_disposition($disposition), hash('sha256', $request->get_body())];
	}
	$params = array_diff_key($request->get_params(), array_flip(['rest_route', '_method', '_gateway']));
	exit(json_encode([$request->get_method(), $request->get_route(), $params, $files]));
}, 10, 3);`

func TestWordPressReadsEveryWrittenRequestAsTheCall(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "echo", echoPlugin)
	requests := rapid.Custom(func(t *rapid.T) sent {
		line := rapid.SampledFrom([]string{"GET", "POST", "PUT", "DELETE"}).Draw(t, "method") +
			" /wp-json/a/" + rapid.SampledFrom([]string{"b", "B//c", "%2F%3f", "o'b", "é", "a+b&c=d"}).Draw(t, "route")
		file := `filename="` + rapid.SampledFrom([]string{"a.png", "a b=c.png", "é'.png", `a\";b.png`}).Draw(t, "file") + `"`
		switch rapid.IntRange(0, 3).Draw(t, "form") {
		case 0:
			return sent{line: line + "?" + pairs.Draw(t, "query")}
		case 1:
			return sent{line + "?" + pairs.Draw(t, "query"), "Content-Disposition: attachment; " + file, "a=1"}
		case 2:
			return sent{line + "?" + pairs.Draw(t, "query"), multipartType, parts(`name="file"; `+file, "\r\n-")}
		}
		body, _ := json.Marshal(map[string]any{oddName.Draw(t, "name"): oddValue(t, 3), "z": oddValue(t, 1)}, json.Deterministic(true))
		return sent{line, jsonType, string(body)}
	})
	for seed, compared := 0, 0; compared < 120; seed++ {
		call, err := requests.Example(seed).read(t, roomy())
		if err != nil {
			continue
		}
		written, err := call.Request(t.Context(), site.URL+"/index.php", false)
		if err != nil {
			continue
		}
		compared++
		if want, got := asEchoed(t, call), send(t, written); !reflect.DeepEqual(asPHP(want), asPHP(got)) {
			t.Errorf("the call  %s\narrived as %s", want, got)
		}
	}
}

func asEchoed(t *testing.T, call *wprest.Call) jsontext.Value {
	files := map[string][]string{}
	for _, file := range call.Files {
		files[file.Field] = []string{file.Name, file.SHA256}
	}
	text, err := json.Marshal([]any{call.Method, call.Route, call.Params.Object(), files})
	testkit.Must(t, err)
	return text
}

func send(t *testing.T, r *http.Request) []byte {
	response, err := http.DefaultTransport.RoundTrip(r)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return body
}

func TestFindChoosesTheHandlerThatWordPressRuns(t *testing.T) {
	site := wptest.Open(t)
	site.Plugin(t, "overlapping", `add_action('rest_api_init', function (): void {
		foreach ([['shop', '/first'], ['shop/v1', '/items/(?P<id>\d+)'], ['shop', '/v1/items/(?P<slug>\w+)'], ['shop/v1', '/(?P<rest>.+)']] as [$space, $route]) {
			register_rest_route($space, $route, ['callback' => fn(): string => "/$space$route", 'permission_callback' => '__return_true']);
		}
	});`)
	index, err := routing.ParseIndex(site.Direct(t, "", "GET", "/wp-json/", "").Body)
	testkit.Must(t, err)
	for _, route := range []string{"/shop/v1/items/4", "/SHOP/v1/items/4", "/shop/V1/items/x", "/shop/v1/other", "/Shop/first"} {
		call := &wprest.Call{Method: "GET", Route: route}
		match, err := index.Bind(call)
		testkit.Must(t, err)
		written, err := call.Request(t.Context(), site.URL+"/index.php", false)
		testkit.Must(t, err)
		var ran string
		testkit.Must(t, json.Unmarshal(send(t, written), &ran))
		if match == nil || match.Template != routing.Template(ran) {
			t.Errorf("%s: bound to %+v, and WordPress ran %s", route, match, ran)
		}
	}
}
