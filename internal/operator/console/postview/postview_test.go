package postview

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"wp-agent-gateway/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(m.Run())
}

const libraryImage = "https://blog.example/uploads/a.png"

var blog = Site{URL: &url.URL{Scheme: "https", Host: "blog.example", Path: "/"}, Library: map[string]Size{libraryImage: {800, 600}}}

func TestWhatAReaderCannotSeeIsPointedOut(t *testing.T) {
	for markup, want := range map[string]string{
		`<a href="/about">Us</a>`:                                   "Link",
		`<a href="https://other.example">other.example</a>`:         "Link to another site",
		`<a href="/\other.example">Us</a>`:                          "Link to another site",
		`<a href="///other.example">Us</a>`:                         "Link to another site",
		`<a href="https://other.example">blog.example</a>`:          "Link that does not go where it says, at other.example",
		`<a href="https://blog.example@other.example">Us</a>`:       "Link that does not go where it says, at other.example",
		`<a href="/b">https://blog.example/a</a>`:                   "Link that does not go where it says",
		`<a href="https://аpple.com">Shop</a>`:                      "Link to a name with unusual letters, at xn--pple-43d.com",
		`<a href=" java&#9;script:x">Go</a>`:                        "Link that is no web address",
		`<a href="/wp-login.php?action=logout">Go</a>`:              "Link into the site's administration",
		`<img src="` + libraryImage + `" alt="Words">`:              "Image from the media library, Image description",
		`<img src="https://other.example/a.png">`:                   "Image from another site, not loaded here",
		`<img src="/wp-admin/">`:                                    "Image that was not found in the media library",
		`<p hidden>a</p>`:                                           "May be hidden from readers",
		`<p style="display: NONE">a</p>`:                            "May be hidden from readers",
		`<p style="d\69splay:none">a</p>`:                           "Style that may load something, May be hidden from readers",
		`<p style="font-size:0">a</p>`:                              "May be hidden from readers",
		`<p style="margin-left:-9999px">a</p>`:                      "May be hidden from readers",
		`<p style="color:rgba(0,0,0,0)">a</p>`:                      "May be hidden from readers",
		`<p class="screen-reader-text">a</p>`:                       "May be hidden from readers",
		`<p style="background:#123"><i style="color:#112233">a`:     "Text in the colour of its background",
		`<p class="has-pink-color has-pink-background-color">a</p>`: "Text in the colour of its background",
		`<p class="promo" title="b" onclick="c">a</p>`:              "Class that the theme may style or hide, Text shown on hovering, Script",
		"a&#x202e;b":                   "Invisible characters",
		`<!-- a -->`:                   "Comment, which readers do not see",
		`[gallery ids="1"]`:            "Shortcode, which the site may replace",
		"https://video.example/1":      embedLabel,
		`<iframe></iframe><form>`:      "Embedded page, Form",
		`<!-- wp:block {"ref":1} /-->`: "Pattern, whose content is stored elsewhere",
		`<!-- wp:latest-posts /-->`:    "Block that the site fills in, and may change",
		`<!-- wp:image {"href":"\u002f\u002fother.example"} -->`: "Settings of a block",
		// WordPress makes a style sheet of these settings.
		`<!-- wp:paragraph {"style":{"css":"display:none"}} --><p>a`:                          "Style sheet",
		`<!-- wp:paragraph {"style":{"@mobile":{"typography":{"fontSize":"0px"}}}} --><p>a`:   "Settings of a block, May be hidden from readers",
		`<!-- wp:paragraph {"style":{"elements":{"link":{"color":{"text":"#fff"}}}}} --><p>a`: "May be hidden from readers",
		`<!-- wp:group {"style":{"position":{"type":"sticky"}}} --><div>a`:                    "May be hidden from readers",
		`<!-- wp:group {"layout":{"type":"constrained","contentSize":"0px"}} --><div>a`:       "May be hidden from readers",
		// WordPress removes a delimiter wherever it stands, and kses a tag that it does not know.
		`<a href="/<!-- wp:paragraph /-->/other.example">Us</a>`: "Link, Broken markup",
		`<<!-- wp:paragraph /-->script>`:                         "Markup inside a word, which the site may join up",
		`[</x>gallery]`:                                          "Markup inside a word, which the site may join up",
		`<a href="/[go]">Us</a>`:                                 "Link, Shortcode, which the site may replace",
		`<p style="border-image:url(\2f\2f other.example)">a`:    "Style that may load something",
		`<p style="box-shadow:0 0 0 9999px #fff">a`:              "May be hidden from readers",
		`<p class="wp-lightbox-overlay">a`:                       "May be hidden from readers",
		`<p class="wp-block-button" style="color:#fff">a`:        "Text in the colour of its background",
		`<p data-wp-text="context.a">a`:                          "Script",
		`<p background="/\other.example">a`:                      "Attribute with an address",
		`<img srcset="/b.png" src="` + libraryImage + `">`:       "Images that a reader may get in its place, Image from the media library",
		// Ordinary work of the block editor raises nothing.
		`<!-- wp:group {"style":{"elements":{"link":{"color":{"text":"var:preset|color|white"}}},"spacing":{"blockGap":"var:preset|spacing|40"}},"layout":{"contentSize":"720px"}} -->` +
			`<div class="wp-block-group has-white-color has-black-background-color"><ul><li>a<!-- wp:list --><ul><li>b</li></ul><!-- /wp:list --></li></ul></div>`: "",
		`<!-- wp:paragraph {"style":{"spacing":{"padding":{"top":"var:preset|spacing|50"}}},"textColor":"white"} --><p class="has-white-color has-black-background-color has-text-color" ` +
			`style="padding-top:var(--wp--preset--spacing--50);font-size:18px">See note [1], <mark style="background-color:rgba(0, 0, 0, 0)">here</mark>.</p><!-- /wp:paragraph -->`: "",
	} {
		view := Read(markup, blog)
		var labels []string
		for _, n := range view.Notes {
			if n.Level > Formatting {
				labels = append(labels, n.Label)
			}
		}
		testkit.Equal(t, markup, strings.Join(labels, ", "), want)
		if marked := strings.Contains(view.Document(), "<bdi class="); marked != (want != "") {
			t.Errorf("%s: marked in place: %v", markup, marked)
		}
	}
}

// fragments are put together at random. Each § becomes a word of its own.
var fragments = []string{
	"§", " § ", "\n\n", "<", ">", `"`, "'", "=", "/", "&", "-->", "<!--", "<!", "<?", "</", "<![CDATA[§]]>", "<!doctype §>", "\x00", "\u202e", "[§ a=§]",
	"<p>", "</p>", "<div §>", "</div §=§>", "<§>", "</§>", "<b>", "</b>", "<table>", "<tr>", "<td colspan=§>", "</table>", "<ul><li>", "<pre>", "<br §>", "<hr id=§>",
	`<a href="https://§.example/§" title="§">`, `<a href=§ href=§>`, "</a>", `<p class="§ has-§-color" style="§:§;background:url(//§)">`, `<span hidden="§">`, "</span>",
	`<img src="//§/" alt="§" srcset="§ 2x">`, `<img src="` + libraryImage + `" width=§ onerror="§">`, `<font color=§ face="§">`, `<bdo dir=§>`, `<a data-§="`,
	"<script>", "</script>", "<script/>", "<style §>", "</style>", "<textarea>", "</textarea>", `<iframe srcdoc="§">`, "</iframe>", "<svg>", "</svg>", "<math>", "<title>", "<noscript>",
	"<template>", "<select><option value=§>", `<form action="§">`, "<plaintext>", "<details><summary>", "<!--more §-->",
	`<!-- wp:paragraph {"§":["§",{"url":"https://§"}]} -->`, `<!-- /wp:paragraph {"§":1} -->`, `<!-- wp:§/§ {"a":"§"} /-->`, `<!-- wp:group {§} -->`, `<!-- /wp:§ -->`,
}

func drawMarkup(t *rapid.T) (markup string, words []string) {
	joined := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 40).Draw(t, "fragments"), "")
	return regexp.MustCompile("§").ReplaceAllStringFunc(joined, func(string) string {
		words = append(words, fmt.Sprintf("w%dq", len(words)))
		return words[len(words)-1]
	}), words
}

func TestEveryTextAndAddressIsInTheViewOrItsNotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			markup, words := drawMarkup(t)
			view := Read(markup, blog)
			shown := checkInert(t, view)
			for _, n := range view.Notes {
				shown += "\n" + n.Detail
			}
			for _, word := range words {
				if !strings.Contains(shown, word) {
					t.Fatalf("%s of %q is not in:\n%s", word, markup, shown)
				}
			}
		}
	})
}

// checkInert parses the document as a browser does, and returns its text.
func checkInert(t *rapid.T, view View) (shown string) {
	document, err := html.Parse(strings.NewReader(view.Document()))
	if err != nil {
		t.Fatal(err)
	}
	allowed := setOf("html head body meta style p div span u b bdi br hr img pre ul li table tbody tr td")
	for node := range document.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "style" {
			shown += node.Data
		}
		if node.Type == html.ElementNode && !allowed[node.Data] {
			t.Fatalf("<%s> in %s", node.Data, view.html)
		}
		for _, a := range node.Attr {
			if !slices.Contains([]string{"class", "dir", "charset", "alt", "width", "height"}, a.Key) && a.Val != libraryImage {
				t.Fatalf("%s in %s", a.Key, view.html)
			}
		}
	}
	if strings.ContainsAny(shown, "\u202e\x00") {
		t.Fatalf("a hidden character in %q", shown)
	}
	return shown
}

func TestTheSanitiserStopsWhatTheViewMustNeverHold(t *testing.T) {
	document := View{html: `<p class="primary" style="top:0" onclick="x">a<script>b</script><a href="/">c</a><img src="javascript:d"><button>e</button></p>`}.Document()
	_, body, _ := strings.Cut(document, `<body dir="auto">`)
	testkit.Equal(t, "what is left", body, "<p>ace</p>")
}

func TestHugeAndDeepMarkupIsBounded(t *testing.T) {
	var attributes strings.Builder
	for i := range maxAttributes + 1 {
		fmt.Fprintf(&attributes, " a%d", i)
	}
	for _, markup := range []string{strings.Repeat("a", MaxBytes+1), strings.Repeat("<b>", maxTokens), "<p" + attributes.String() + ">"} {
		testkit.Equal(t, markup[:9]+" is too large", Read(markup, blog).TooLarge, true)
	}
	deep := strings.Repeat("<blockquote><i>", maxTokens/8) + strings.Repeat("</b>", maxTokens/8) + strings.Repeat("word ", 20_000) + "needle"
	view := Read(deep, blog)
	size := len(view.Document())
	for _, n := range view.Notes {
		size += len(n.About) + len(n.Detail)
	}
	if !strings.Contains(view.Document(), "needle") || strings.Count(view.html, "<blockquote") > maxDepth || size > 4*len(deep) {
		t.Errorf("%d bytes became %d, with %d quotations", len(deep), size, strings.Count(view.html, "<blockquote"))
	}
}

func TestMarkupWithoutBlocksKeepsItsParagraphs(t *testing.T) {
	testkit.Equal(t, "classic", Read("One\r\n\r\nTwo <b>and</b>\nthree\n<p>Four</p>\n", blog).html, `One<br><br>Two <b>and</b><br>three<p dir="auto">Four</p>`)
	testkit.Equal(t, "blocks", Read("<!-- wp:paragraph -->\n<p>One\ntwo</p>\n<p>Three</p>", blog).Text, "One two\nThree")
}
