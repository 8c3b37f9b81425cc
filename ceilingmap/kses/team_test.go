package kses

import (
	"slices"
	"testing"
)

// embeds are what a content team pastes into a Custom HTML block.
var embeds = map[string]string{
	"a map": `<iframe src="https://maps.example/embed?pb=!1m18" width="600" style="border:0;" allowfullscreen="" loading="lazy"></iframe>`,
	"a form": "<div id=\"signup\">\n<link href=\"//list.example/a.css\" rel=\"stylesheet\">\n<style>#signup input[type=email]{width:100%}</style>\n" +
		"<form action=\"https://list.example/join\">\n<!-- Leave this empty. -->\n<input name=\"group[1]\">\n</form></div>\n" +
		`<script type="text/javascript" src="//list.example/check.js"></script><script>window.fields=[];fields[0]='EMAIL';</script>`,
	"a tracker": "<script async src=\"https://stats.example/t.js?id=G-1\"></script>\n<script>\n// Function to queue an event.\nwindow.queue = window.queue || [];\n" +
		"function track(){queue.push(arguments);}\ntrack('config', {type: 'page'});\ng.src = '/t.js'; s.parentNode.insertBefore(g, s.nextSibling);\n</script>\n" + `<noscript><img src="https://stats.example/p?id=1" /></noscript>`,
	"an accordion": `<button class="fold">More</button><div class="panel">Text</div>` + "\n<script>\nfor (const b of document.querySelectorAll('.fold, #figure'))\n" +
		"  b.onclick = () => b.nextElementSibling.classList.toggle('open');\njQuery('<p>').appendTo('.panel');\n</script>",
	"a drawing": "<svg viewBox=\"0 0 9 9\">\n<title>Logo</title>\n<g><path d=\"M0 0\"/></g>\n</svg>",
}

func TestAContentTeamsEditsPassBesideWhatItEmbeds(t *testing.T) {
	const (
		link    = `<a href="/shop" data-type="page" data-id="12">our shop</a>`
		heading = "<!-- wp:heading -->\n<h2 class=\"wp-block-heading\" id=\"hours\">Hours</h2>\n<!-- /wp:heading -->\n\n"
		image   = `<!-- wp:image {"id":5} --><figure class="wp-block-image"><img src="/a.jpg" alt="" class="wp-image-5"/></figure><!-- /wp:image -->`
		latest  = `<!-- wp:latest-posts {"postsToShow":3} /-->`
		outro   = "<!-- wp:paragraph -->\n<p>See " + link + " soonn.</p>\n<!-- /wp:paragraph -->"
	)
	for name, embed := range embeds {
		blocks := intro + heading + latest + inHTML(embed) + inHTML(frame) + outro
		classic := "Thw way here.\r\n\r\n" + embed + "\r\n\r\n<h2>Hours</h2>\r\nSee you soonn."
		for _, e := range []edit{
			editOf("typos", blocks, "Thw", "The", "soonn", "soon", "Hours", "Times", "our shop", "the shop"),
			editOf("a link and an image", blocks, "Thw", link, heading, image+heading+image),
			editOf("reordering and deleting", blocks, heading, "", outro, heading, intro, outro),
			editOf("moving the map up", blocks, inHTML(frame), "", intro, inHTML(frame)+intro),
			editOf("another block's attributes", blocks, `:3}`, `:5}`, "wp:heading -->", `wp:heading {"level":2} -->`),
			editOf("a classic post", classic, "Thw", `[caption id="a"]<img class="alignleft" src="/a.jpg" /> A[/caption] <a href="/b">The</a>`, "soonn", "soon [sic]\r\n\r\n<h3>Bye</h3>"),
		} {
			if faults := slices.Collect(rules71().ContentFaults(e.stored, e.sent(t))); faults != nil {
				t.Errorf("%s beside %s: refused for %s at %s", e.name, name, faults[0].Construct, faults[0].Quote())
			}
		}
	}
}
