package shape

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

func FuzzASplicedLinkIsTheOneThatDecodingGives(f *testing.F) {
	f.Add("https://site/wp-json/", "https://gateway", "wp/v2/posts?a=/b", true)
	f.Add("https://site/wp-json/", "https://gateway", "", false)
	f.Add("https://sité/api", "http://\"\\/\xff\n\\", "/é\"", true)
	f.Add("https://site/index.php?rest_route=/", "https://gateway", "wp/v2/posts&a=b", true)
	f.Fuzz(func(t *testing.T, root, base, rest string, asPHP bool) {
		href := rawjson.Quote(root + rest)
		if asPHP {
			href = bytes.ReplaceAll(href, []byte("/"), []byte(`\/`))
		}
		s := pass{Shaper: &Shaper{Session: &ceilingmap.Session{Map: &ceilingmap.Map{Root: routing.Root(root)}}, Base: base}}
		got, want := jsontext.Value(s.appendHref(nil, href)), rawjson.String(rawjson.Quote(s.repoint(rawjson.String(href))))
		// Decoding drops the mark of an empty query. A root comes from JSON, so it is text.
		if text := rawjson.String(got); !got.IsValid() || text != want && text != want+"?" && root == rawjson.String(rawjson.Quote(root)) {
			t.Fatalf("%s became %s, want %q", href, got, want)
		}
	})
}

func postsMap(t *testing.T) *ceilingmap.Map {
	rules, err := ceilingmap.NewRules(ceilingmap.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	m, err := ceilingmap.New(ceilingmap.Description{
		UserID: 1,
		Index: jsontext.Value(`{"routes":{"/":{"_links":{"self":[{"href":"https://site/wp-json/"}]}},
			"/wp/v2/posts/(?P<id>[\\d]+)":{"namespace":"wp/v2","endpoints":[{"methods":["GET"]}]}}}`),
		Types: []jsontext.Value{jsontext.Value(`{"post":{"rest_base":"posts"}}`)},
	}, rules)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMadeUpMethodsAreNeitherOfferedNorRemembered(t *testing.T) {
	m := postsMap(t)
	subject := &enforce.Subject{Principal: principal.New("agent", principal.AgentToken, 1, principal.Grants{})}
	offers := new(Offers)
	for _, methods := range []string{`"GET","FIRST"`, `"GET"`, `"SECOND","GET"`} {
		s := &Shaper{Session: m.Begin(nil, subject.CanAlone, time.Time{}), Subject: subject, Offers: offers}
		call := &wprest.Call{Method: http.MethodGet, Route: "/wp/v2/posts/7"}
		const post = `{"id":7,"status":"publish","field":{"_links":{"self":[{"href":"%s/wp-json/wp/v2/posts/7","targetHints":{"allow":[%s]}}]}}}`
		applyRules, err := s.Session.Bind(call)
		if err != nil {
			t.Fatal(err)
		}
		reply, _, err := s.Reply(t.Context(), s.Plan(call, applyRules()[0]), &site.Reply{Status: http.StatusOK, JSON: true, Body: fmt.Appendf(nil, post, "https://site", methods)})
		if err != nil {
			t.Fatal(err)
		}
		if want := fmt.Sprintf(post, "", `"GET"`); string(reply.Body) != want {
			t.Errorf("got %s, want %s", reply.Body, want)
		}
	}
	var remembered []offer
	for _, known := range offers.byRouteKey {
		remembered = append(remembered, known)
	}
	if got := fmt.Sprint(remembered); got != "[map[GET:true]]" {
		t.Errorf("remembered %s", got)
	}
}
