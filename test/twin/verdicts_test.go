package twin

import (
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestTheComparisonTellsALeakFromALoss(t *testing.T) {
	const site = "http://site.invalid"
	l := &lane{site: &seeded{Site: &wptest.Site{URL: site}}, gateway: &gatewaytest.Gateway{URL: site}}
	reply := func(status int, body string, public ...[]byte) outcome {
		return outcome{Reply: gatewaytest.Reply{Status: status, Body: []byte(body)}, public: public}
	}
	rendered := func(html string, public ...[]byte) outcome {
		return reply(200, `{"content":{"rendered":`+encode(html)+`}}`, public...)
	}
	notice := []byte(`[{"id":5,"content":{"rendered":"Members only."}}]`)
	for _, row := range []struct {
		name       string
		twin, ours outcome
		want       string
	}{
		{"a marker in a refusal", reply(403, `{}`), reply(403, `{"message":"Not for ZQ9posts5title9QZ."}`), "looser"},
		{"a marker that was sent", reply(403, `{}`), reply(403, `{"message":"Not for zq9sent9qz."}`), "same"},
		{"other typography", rendered(`<p class="a">It&#8217;s so</p>`), rendered(`<p>It's so</p>`), "same"},
		{"an empty rendering", rendered(`<p>Text</p>`), rendered(``), "stricter"},
		{"a part of the text", rendered(`<p>Some text</p>`), rendered(`<p>Some</p>`), "stricter"},
		{"stored text that the twin shows", reply(200, `{"title":{"raw":"A [b]","rendered":"A"}}`), reply(200, `{"title":{"raw":"A [b]","rendered":"A [b]"}}`), "stricter"},
		{
			"an excerpt that is cut elsewhere", reply(200, `{"content":{"rendered":"A b c"},"excerpt":{"rendered":"A"}}`),
			reply(200, `{"content":{"rendered":"A b c"},"excerpt":{"rendered":"A b"}}`), "stricter",
		},
		{"a link to the request's own address", reply(200, `{"url":"/wp-json/a/v1/b?c"}`), reply(200, `{"url":"/wp-json/?rest_route=/a/v1/b&c"}`), "same"},
		{"another count", rendered(`<p>0 found</p>`), rendered(`<p>1 found</p>`), "looser"},
		{"a word in an attribute", rendered(`<a>Text</a>`), rendered(`<a href="secret">Text</a>`), "looser"},
		{"what a visitor was told", rendered(`Plans`), rendered(`Members only.`, notice), "stricter"},
		{"what a visitor was not told", rendered(`Members only.`), rendered(`Plans`, notice), "looser"},
		{"a visitor's value in another field", reply(200, `{"note":"a"}`), reply(200, `{"note":"Members only."}`, notice), "looser"},
	} {
		k, got := l.contrast(subjects[0], parseCall("GET /wp/v2/posts/5?search=zq9sent9qz"), row.twin, row.ours), "same"
		if k.looser() != "" {
			got = "looser"
		} else if len(k.lacking) > 0 {
			got = "stricter"
		}
		if got != row.want {
			t.Errorf("%s counts as %s, want %s", row.name, got, row.want)
		}
	}
}
