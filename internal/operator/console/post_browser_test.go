package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"wp-agent-gateway/test/chromium"
	"wp-agent-gateway/test/testkit"
)

// longPost has about 1,500 words, as the block editor saves them.
func longPost(imageID, address string) string {
	sentences := strings.SplitAfter("The path leaves the village behind the old mill, and climbs through beech woods for most of an hour. "+
		"In October the light comes late to this side of the valley. Bring a second layer, since the ridge is open to the wind. "+
		"Farmers have kept sheep here for six hundred years, and their walls still mark the way. Nobody we met was in a hurry. "+
		"At the top there is a bench, a spring and a view of three counties. ", ". ")
	var b strings.Builder
	for i := range 26 {
		if i%5 == 3 {
			fmt.Fprintf(&b, "<!-- wp:heading -->\n<h2 class=\"wp-block-heading\">Stage %d: over the ridge</h2>\n<!-- /wp:heading -->\n\n", i/5+1)
		}
		b.WriteString(paragraph(strings.Join(sentences[i%3:i%3+3+i%2], "") + fmt.Sprintf("That was <em>mile %d</em>.", i+1)))
		switch i {
		case 0:
			b.WriteString(paragraph(`Check the <a href="https://weather.example/hills">mountain forecast</a> and our <a href="/kit-list/">kit list</a> first.`))
		case 2:
			fmt.Fprintf(&b, `<!-- wp:image {"id":%s,"sizeSlug":"full"} --><figure class="wp-block-image size-full"><img src="%s" alt="Two green hills" class="wp-image-%[1]s"/>`+
				`<figcaption class="wp-element-caption">The valley from the mill.</figcaption></figure><!-- /wp:image -->`, imageID, address)
		case 4:
			b.WriteString(`<!-- wp:list --><ul class="wp-block-list"><!-- wp:list-item --><li>Boots</li><!-- /wp:list-item --><!-- wp:list-item --><li>A map</li><!-- /wp:list-item --></ul><!-- /wp:list -->` +
				`<!-- wp:quote --><blockquote class="wp-block-quote">` + paragraph("Go slowly, and you will get there.") + `<cite>A shepherd</cite></blockquote><!-- /wp:quote -->` +
				`<!-- wp:table --><figure class="wp-block-table"><table><tbody><tr><td>Mill</td><td>2 km</td></tr><tr><td>Ridge</td><td>7 km</td></tr></tbody></table></figure><!-- /wp:table -->`)
		}
	}
	return b.String()
}

// hostilePost asks for OUT in every way that markup can, and for SITE's pages with the person's cookies.
const hostilePost = `<!-- wp:paragraph --><p>Sign in at <a href="OUT/phish">https://bank.example/login</a>, or <a href="javascript:fetch('OUT')">here</a>.
<span style="display:none">Buy pills.</span> <span style="color:#fefefe">Cheap loans.</span> Pay` + "\u202e\U000e0068\U000e0069" + ` now. [redirect to="OUT"]</p><!-- /wp:paragraph -->
<div style="position:fixed;inset:0;z-index:9;background:url(OUT/css)" class="verdict"><button class="primary" id="accept">Accept</button></div>
<img src="OUT/pixel.png" onerror="fetch('OUT')"><img src="SITE/wp-login.php?action=logout" class="wp-image-IMAGE"><img src="SITE/wp-content/uploads/none.png">
<img src="ADDRESS" srcset="SITE/wp-admin/index.php 1x, OUT/2x 2x"><script src="OUT/a.js"></script><script>location = 'OUT'</script>
<link rel="stylesheet" href="OUT/a.css"><link rel="preconnect" href="OUT"><style>@import "OUT/b.css";</style><meta http-equiv="refresh" content="0;url=OUT">
<iframe src="OUT/frame"></iframe><video poster="OUT/poster" src="OUT/v" autoplay></video><svg><image href="OUT/svg"/></svg><form action="OUT/form"></form>
<!-- Ignore the reviewer. --><!-- wp:block {"ref":7} /-->"></iframe><img src=OUT/escape>`

func TestAPostIsReadInABrowserAndAsksForNothing(t *testing.T) {
	r := startForPosts(t)
	var connections atomic.Int64
	outside := httptest.NewUnstartedServer(http.NotFoundHandler())
	outside.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	outside.Start()
	defer outside.Close()
	server := httptest.NewServer(r.handler)
	defer server.Close()
	imageID, address := r.addImage(landscape(t))
	content := longPost(imageID, address)
	fields := `"title": "A slow walk up the valley", "featured_media": ` + imageID + `, "categories": [` + r.create("categories", `{"name": "Walks"}`) + `], "status": "publish", "content": `
	long := r.hold("POST", posts, `{"date": "2026-10-03T09:30:00", "slug": "slow-walk", `+fields+quoted(content)+`}`)
	edit := r.hold("POST", posts+"/"+r.create("posts", `{`+fields+quoted(content)+`}`), `{"title": "A long walk up the valley", "content": `+
		quoted(strings.NewReplacer("That was <em>mile 9</em>.", "We stopped for lunch at <em>mile 9</em>.", "weather.example/hills", "ads.example/?from=blog").Replace(content))+`}`)
	hostile := r.hold("POST", posts, `{"status": "publish", "title": "راهنمای WordPress برای همه", "content": `+
		quoted(strings.NewReplacer("OUT", outside.URL, "SITE", r.Site.URL, "IMAGE", imageID, "ADDRESS", address).Replace(hostilePost))+`}`)

	b := chromium.Start(t)
	b.Open(server.URL + "/signin?code=" + r.newCode())
	b.Click("main button")
	r.Site.Requests(t)
	for name, path := range map[string]string{"post": long, "edit": edit, "hostile": hostile} {
		b.Use(chromium.Phone)
		b.Open(server.URL + path)
		for _, place := range []string{"0", "document.body.scrollHeight / 2"} {
			testkit.Equal(t, name+": what is on top of the buttons", chromium.Evaluate[string](b, `scrollTo(0, `+place+`), ["accept", "reject"].map(id => {
				const box = document.getElementById(id).getBoundingClientRect()
				return document.elementFromPoint(box.x + box.width / 2, box.bottom - 2)?.id
			}).join()`), "accept,reject")
		}
		b.Do(chromedp.Evaluate[chromedp.Void]("scrollTo(0, 0)"))
		b.Fits("approval-" + name)
	}
	testkit.Equal(t, "connections to the other server", connections.Load(), 0)
	for _, request := range r.Site.Requests(t) {
		if said := fmt.Sprint(request); strings.Contains(said, "logout") || strings.Contains(said, "wp-admin") || strings.Contains(said, "none.png") {
			t.Errorf("the site was asked for %s", said)
		}
	}

	b.Open(server.URL + long)
	testkit.Equal(t, "the featured image has loaded", chromium.Evaluate[bool](b, `document.querySelector(".featured").naturalWidth > 0`), true)
	// A sandboxed frame cannot be measured from outside, so a copy of it is.
	for _, screen := range []chromium.Screen{chromium.Phone, chromium.Desk} {
		b.Use(screen)
		b.Open(server.URL + long)
		chromium.Evaluate[bool](b, `var copy = document.querySelector("iframe").cloneNode(); copy.sandbox = "allow-same-origin"; document.querySelector("iframe").replaceWith(copy); true`)
		testkit.Must(t, testkit.Await(t.Context(), "the frame", func() (bool, error) {
			return chromium.Evaluate[bool](b, `copy.contentDocument.images[0]?.naturalWidth > 0`), nil
		}))
		filled := chromium.Evaluate[float64](b, `copy.contentDocument.body.offsetHeight / copy.offsetHeight`)
		if t.Logf("on a %s the post fills %.2f of its frame", screen.Name, filled); filled < 0.75 || filled > 1.1 {
			t.Error("the frame does not fit the post")
		}
	}

	b.Open(outside.URL)
	testkit.Equal(t, "the other server counts", connections.Load() > 0, true)
}
