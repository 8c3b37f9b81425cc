package console

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator/console/postview"
	"wp-agent-gateway/test/testkit"
)

func showPreview(t *testing.T, v *viewer, route, stored string) *post {
	t.Helper()
	var p approval.Preview
	testkit.Must(t, json.Unmarshal([]byte(stored), &p))
	return v.partOf(&approval.Approval{Heading: approval.Heading{Method: "POST", Route: route}}, 0, compare(p)).Post
}

func newViewer() *viewer {
	return &viewer{site: postview.Site{URL: &url.URL{Scheme: "https", Host: "blog.example"}}, zone: time.UTC}
}

func TestAProductIsShownByItsNameAndDescription(t *testing.T) {
	p := showPreview(t, newViewer(), "/wc/v3/products/7", `{"changes": [{"field": "regular_price", "from": "5", "to": "4"}],
		"kept": [{"field": "name", "value": "Mug"}, {"field": "description", "value": "<p>Holds tea</p>"}]}`)
	testkit.Equal(t, "the product", fmt.Sprint(p.Title, p.Changed, p.Bodies[0].Label), "Mug[{Price 5 4}]Description")
}

func TestAFieldThatTheSiteIgnoresCannotPassForAnother(t *testing.T) {
	p := showPreview(t, newViewer(), "/wc/v3/products", `{"changes": [{"field": "Author", "to": "The boss"}, {"field": "name", "to": "Real"}, {"field": "title", "to": "Decoy"}]}`)
	testkit.Equal(t, "the heading", fmt.Sprint(p.Title, p.Byline), "[]")
	testkit.Equal(t, "the fields", fmt.Sprint(p.Facts, p.Bodies[0].Label, " ", p.Bodies[1].Label), `[{"Author"  The boss}]Title Name`)
}

func TestAPageStopsMakingViewsOnceItsAllowanceIsSpent(t *testing.T) {
	v, dense := newViewer(), `{"changes": [{"field": "content", "to": "`+strings.Repeat("<x>", 30_000)+`"}]}`
	testkit.Equal(t, "the first is too large", showPreview(t, v, "/wp/v2/posts", dense).TooLarge, false)
	testkit.Equal(t, "the second is too large", showPreview(t, v, "/wp/v2/posts", dense).TooLarge, true)
}
