package shape

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

func TestASplicedReplyIsTheOneThatTakingItApartGives(t *testing.T) {
	const (
		link  = `{"href":"https:\/\/site\/wp-json\/wp\/v2\/posts\/7"}`
		self  = `{"href":"https:\/\/site\/wp-json\/wp\/v2\/posts\/7","targetHints":{"allow":["GET","DELETE"]}}`
		links = `"_links":{"self":[` + self + `],"odd":` + link + `,"wp:term":[{"embeddable":true,"href":"https://site/wp-json/a"},{"href":7}],"curies":[{"href":"https:\/\/api.w.org\/{rel}"}]}`
	)
	content := string(rawjson.Quote(`<a href="https://site/wp-json/wp/v2/posts">{` + links + `}</a>`))
	m := postsMap(t)
	borrowed := principal.New("agent", principal.AgentToken, 1, principal.Grants{})
	own := borrowed.As(principal.WordPressUser{ID: 1})
	for _, c := range []struct {
		members string
		splices bool
	}{
		{links, true},
		{`"content":{"rendered":` + content + `},` + links, true},
		{links + `,"field":{"self":[` + self + `]},"href":"https:\/\/site\/wp-json\/"`, true},
		{`"_links":[` + link + `]`, true},
		{`"meta":{` + links + `},` + links, false},
		{`"field":[{` + links + `}]`, false},
		{`"schema":{"links":[` + link + `]}`, false},
		{links + `,"_embedded":{"self":[{"id":7}]}`, false},
	} {
		row := `{"id":7,"status":"publish",` + c.members + `}`
		for _, text := range []string{row, "[" + row + "," + strings.Replace(row, "7", "1234", 2) + ",[" + link + "]]"} {
			for _, who := range []principal.Principal{own, borrowed} {
				subject := &enforce.Subject{Principal: who}
				shaper := &Shaper{Session: m.Begin(nil, subject.CanAlone, time.Time{}), Subject: subject, Base: "https://gateway"}
				call := &wprest.Call{Method: http.MethodGet, Route: "/wp/v2/posts/7"}
				p := &Plan{call: call, requirement: shaper.Session.ForeseeRoute(call), byVisitor: subject.Bounded()}
				s := &pass{Shaper: shaper, ctx: t.Context(), plan: p}
				body := document{value: jsontext.Value(text)}
				body.takeApart(p.requirement.Rows)
				want, _ := s.body(p, body)
				body.outline, _ = rawjson.Check(body.value, site.LinkNames, nil)
				if got := s.splice(p, body); (got != nil) != c.splices || c.splices && string(got) != string(want) {
					t.Errorf("%s became\n%s, want\n%s", text, got, want)
				}
				if s.filters = true; s.splice(p, body) != nil {
					t.Errorf("%s was copied, though it must be filtered", text)
				}
			}
		}
	}
}
