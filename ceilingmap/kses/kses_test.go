package kses

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const editorOutput = `<!-- wp:heading {"level":3,"style":{"typography":{"fontSize":"2rem"}}} -->
<h3 class="wp-block-heading" style="font-size:2rem;color:var(--wp--preset--color--base)">Tea &amp; cake 🍰</h3>
<!-- /wp:heading -->

<!-- wp:paragraph -->
<p>It&#8217;s <strong>true</strong> that 1 &lt; 2, as <a href="https://example.com/?a=1&amp;b=2" target="_blank" rel="noreferrer noopener">this
page</a> explains at some length, in words that go on for a line or two, as the words of a real post tend to do.<br>Read it.</p>
<!-- /wp:paragraph -->

<!-- wp:image {"id":7,"sizeSlug":"large"} -->
<figure class="wp-block-image size-large"><img src="https://example.com/a.jpg" alt="" class="wp-image-7"/></figure>
<!-- /wp:image -->
`

const escapedBlock = `<!-- wp:search {"label":"\u003ca href=\u0022/a\u002d\u002db\u0022\u003eFind\u003c/a\u003e","placeholder":"a \"b\" \\ c"} /-->`

var contentRows = []struct{ text, want string }{
	{"", ""},
	{editorOutput, ""},
	{escapedBlock, ""},
	{"1 < 2, a <= b, x << 3, <3, 3 & 4, &bogus; 😀", ""},
	{"<p>1 < 2</p><p>3 > 2</p>", ""},
	{`<P CLASS=a title = 'b' style="color:red; "><br><br/><br / ></P >`, ""},
	{`<code>C:\dir\new, \d+ and \"</code>`, ""},
	{"<!--more--><!-- <p>hidden</p> -->", ""},
	{`<a href="/f.pdf" download>f</a>`, ""},

	{"<script>x</script>", "the <script> element"},
	{"</SCRIPT>", "the <script> element"},
	{`<a href="/" onclick="x">`, "the onclick attribute of <a>"},
	{`<a href="javascript:x">`, "the javascript: URL in href of <a>"},
	{`<a href="&#106;avascript&colon;x">`, "the javascript: URL in href of <a>"},
	{`<a href="javascript&#58x">`, "the javascript: URL in href of <a>"},
	{`<a href="feed:javascript:x">`, "the javascript: URL in href of <a>"},
	{`<a href="java&Tab;script:x">`, `the colon (write it as %3A) after "java&tab;script" in href of <a>`},
	{`<a href="/wiki/File:A">`, `the colon (write it as %3A) after "/wiki/file" in href of <a>`},
	{`<a href="/" HREF="/b">`, "the repeated href attribute of <a>"},
	{`<a download="a.exe">`, "the value of the download attribute of <a>"},
	{`<p style="color: rgb(1,2,3)">`, `the CSS "color: rgb(…)"`},
	{`<p style="color:color-mix(in srgb,red,blue)">`, `the CSS "color: color-mix(…)"`},
	{`<p style="behavior:x">`, `the CSS property "behavior"`},
	{`<p style="color:red&#59;behavior&#58;x">`, `the CSS property "behavior"`},
	{`<p style="background:url(javascript:x)">`, `the CSS "background: url(javascript:x)"`},
	{`<p style="">`, ""},
	{`<mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e">`, ""},
	{`<mark style="background-color:rgba(0, 0, 0, 0.5)">`, `the CSS "background-color: rgba(…)"`},
	{`<mark style="background:ur;background-color:rgba(0,0,0,0);l(x)">`, `the CSS "l(x)"`},
	{`<code>"a\0"</code><!-- wp:math {"latex":"\\frac"} /-->`, ""},
	{"<scr\x00ipt>", "the control character U+0000"},
	{"<a\fonclick=x>", "the control character U+000C"},
	{"1 < 2 and 3 > 2", `the text "< 2 and 3 >", which WordPress takes for a tag (write < as &lt;)`},

	// kses only escapes these, or a browser reads them in its own way.
	{"<img src=x onerror=y ", `the unclosed tag "<img src=x onerror=y " (in text and attribute values, write < as &lt;)`},
	{`<a title="x>`, `the malformed tag "<a title=\"x>" (quote each attribute value, and write > in it as &gt;)`},
	{`<a title="x\" onclick="y">`, "the backslash before a quote in <a>"},
	{`<textarea><a title="</textarea><img>">`, `the unclosed tag "<a title=\"" (in text and attribute values, write < as &lt;)`},
	{"<math><mtext><title><!-- </title><script> -->", "the <script> element"},
	{"<!--><b>-->", `the wrongly closed comment "<!--><b>-->"`},
	{"<!-- --!> -->", `the wrongly closed comment "<!-- --!> -->"`},
	{"<!-- a", `the unclosed comment "<!-- a"`},
	{"<!----->a-->", "the empty comment"},
	{"<?php <b>", `the < in "<?php <b>", which could open a tag (write it as &lt;)`},
	{"<<!-- wp:a /-->script>", `the < in "<<!-- wp:a /-->script>", which could open a tag (write it as &lt;)`},
	{"<[audio]img <b>", `the < in "<[audio]img <b>", which could open a tag (write it as &lt;)`},
	{"a <", `the < in "<", which could open a tag (write it as &lt;)`},

	{`<!-- wp:search {"label":"\u003cscript\u003e"} /-->`, `the <script> element in the "label" attribute of the wp:search block`},
	{`<!-- wp:a {"b":[{"\u003ciframe\u003e":1}]} -->`, `the <iframe> element in the "b" attribute of the wp:a block`},
	{`<!-- wp:a {"b":"\u0000"} /-->`, `the control character U+0000 in the "b" attribute of the wp:a block`},
	{`<!-- wp:a {"b":"\\u003cscript\\u003e"} /-->`, `the <script> element in the "b" attribute of the wp:a block, once backslashes are stripped`},
	{`<!-- wp:a {"style":{"\u0063ss":"color:red"}} /-->`, `the custom CSS in the "style" attribute of the wp:a block`},
	{`<!-- wp:a {"css":"a","style":{"b":{"css":"c"},"d":"css"}} /-->`, ""},
	{`<!-- wp:template-part {"tagName":"script"} /-->`, `the tag name "script" in the "tagName" attribute of the wp:template-part block`},
	{`<!-- wp:a {"b":"-->","c":"\u003cscript\u003e"} /-->`, `the delimiter of the wp:a block, which must end in "} -->" or "} /-->"`},
	{`<!-- wp:a {"b":"<b>"} /-->`, `the < in the attributes of the wp:a block (write it as \u003c)`},
	{`<!-- wp:a {"b":1,"b":2} /-->`, "the invalid JSON in the attributes of the wp:a block"},
	{`<!-- wp:a {"b":1e999} /-->`, "the invalid JSON in the attributes of the wp:a block"},
	{`<!-- wp:a {}{} /-->`, "the invalid JSON in the attributes of the wp:a block"},
	{`<!-- wp:a {"b":` + strings.Repeat("[", 600) + strings.Repeat("]", 600) + `} /-->`, "the invalid JSON in the attributes of the wp:a block"},
	{`<!-- /wp:a {"b":1} -->`, "the attributes of the closing delimiter /wp:a"},
	{`{"isGlobalStylesUserThemeJSON":true,"styles":{"css":"a{b:c}"}}`, `the custom CSS in "css"`},
	{`{"styles":{"css":"a{b:c}"}}`, ""},
}

func expect(t *testing.T, text, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%.200s\n got: %s\nwant: %s", text, got, want)
	}
}

func TestContentNamesTheFirstConstruct(t *testing.T) {
	for _, row := range contentRows {
		expect(t, row.text, rules71().Content(row.text), row.want)
	}
}

func TestBlocksWithinAttributesAreCheckedToALimit(t *testing.T) {
	wrap := func(text string, times int) string {
		for range times {
			text = `<!-- wp:a {"b":` + encode(text, jsontext.EscapeForHTML(true)) + "} /-->"
		}
		return text
	}
	const within = ` in the "b" attribute of the wp:a block`
	expect(t, "clean", rules71().Content(wrap("<b>", 3)), "")
	expect(t, "script", rules71().Content(wrap("<script>", 2)), "the <script> element"+within+within)
	expect(t, "too deep", rules71().Content(wrap("<b>", 4)), "the deeply nested wp:a block"+strings.Repeat(within, 3))
}

func TestAnObjectMayShowOnlyTheSitesPDF(t *testing.T) {
	const own = `<object data="https://example.com/a.pdf" type="application/pdf"`
	expect(t, "host unknown", rules71().Content(own+">"), foreignObject)
	for text, want := range map[string]string{
		own + ` class="wp-block-file__embed" data-wp-bind--hidden="a">`:            "",
		own + ` data-wp-bind--data="a">`:                                           "the data-wp-bind--data attribute of <object>",
		`<object data="https://example.com/a.pdf">`:                                foreignObject,
		`<object data="https://example.com/a.pdf" type="text/html">`:               foreignObject,
		`<object data="https://example.com.example/a.pdf" type="application/pdf">`: foreignObject,
		`<object data="https://example.com/a&quest;.pdf" type="application/pdf">`:  foreignObject,
	} {
		expect(t, text, rules71().WithUploadHost("example.com").Content(text), want)
	}
}

func TestEachFieldHasItsOwnRules(t *testing.T) {
	r := rules71()
	styles := func(text string) string { return r.GlobalStyles(jsontext.Value(text)) }
	const notAList = `the footnotes, which must be a JSON list of objects with only "id" and "content"`
	for _, row := range []struct {
		check      func(string) string
		text, want string
	}{
		{r.Title, "<em>Tea</em> & 1 < 2", ""},
		{r.Title, "a<br>b", "the <br> element"},
		{r.Comment, `<span class="wp-note-mention user-2">@a</span>`, ""},
		{r.Comment, `<span class="wide">`, `the class "wide" of <span>`},
		{r.Footnotes, "", ""},
		{r.Footnotes, "[]", ""},
		{r.Footnotes, `[{"content":"<a href=\"/a\">b</a>","id":"0f3a-b2"},{"id":2,"content":"c"}]`, ""},
		{r.Footnotes, `[{"id":"a","content":"b"},{"id":"c","content":"\u003cscript>"}]`, "the <script> element in footnote 2"},
		{r.Footnotes, `[{"id":"a\" onclick=\"b","content":"c"}]`, "the id of footnote 1, which must be letters, digits, - and _"},
		{r.Footnotes, `[{"id":"a","content":""}]`, "the empty footnote 1"},
		{r.Footnotes, `[{"id":"a","content":"b","content":"c"}]`, notAList},
		{r.Footnotes, `{"a":{"id":"a","content":"b"}}`, notAList},
		{r.Footnotes, `[] x`, notAList},
		{styles, `{"css":"","color":{"text":"var:preset|color|base"},"background":{"backgroundImage":{"url":"https://example.com/a.png","id":3,"title":"A (1)"}}}`, ""},
		{styles, `{"typography":{"fontFamilies":{"theme":[{"name":"Fira","slug":"fira","fontFace":[{"src":["file:./a.woff2"]}]}]}}}`, ""},
		{styles, `{"blocks":{"core/group":{"css":"color:red"}}}`, `the custom CSS in "css"`},
		{styles, `{"color":{"text":"red;}a{b:c"}}`, `the value "red;}a{b:c" of "text"`},
		{styles, `{"color":{"text":"var(</style>)"}}`, `the value "var(</style>)" of "text"`},
		{styles, `{"custom":{"title":"a}b{c:d"}}`, `the value "a}b{c:d" of "title"`},
		{styles, `{"custom":{"a}b":1}}`, `the key "a}b"`},
		{styles, `{"background":{"backgroundImage":{"url":"javascript:x"}}}`, `the value "javascript:x" of "url"`},
		{styles, `{"color":`, invalidStyles},
	} {
		expect(t, row.text, row.check(row.text), row.want)
	}
}

func TestAVersionBetweenListsGetsTheOlder(t *testing.T) {
	for routes, want := range map[string]release{
		"/wp/v2/font-families /wp/v2/icons /wp/v2/icon-collections": wp71,
		"/wp/v2/font-families /wp/v2/icons":                         wp68, // 7.0
		"/wp-block-editor/v1/navigation-fallback":                   wp61, // 6.3
		"": wp61,
	} {
		has := newSet(strings.Fields(routes))
		if got := For(func(template string) bool { return has[template] }).release; got != want {
			t.Errorf("routes %q: release %d, want %d", routes, got, want)
		}
	}
}

func TestUploadNeedsACapabilityByType(t *testing.T) {
	for want, names := range map[string][]string{
		"":                  {"a.jpg", "My Photo (1).JPEG", "résumé.pdf", "a.tar.gz", ".png", "logo.svg.png", "node.js.png", "html.txt", "a.php.jpg"},
		"unfiltered_html":   {"a.html", "a.HTM", "a.js", "a.svg", "a.jpg.html", "a.html.", "a.ht(ml", "a.html.key", "a.htmł.key", "a.html\x00.jpg"},
		"unfiltered_upload": {"", "jpg", "a.php", "a.exe", "a.xhtml", "a.jpg.php", "a.jpg ", "a.jp(g", ".htaccess", "a.jpg/b"},
	} {
		for _, name := range names {
			if got, construct := Upload(name); got != want || (construct == "") != (want == "") {
				t.Errorf("Upload(%q) = %q, %q; want %q", name, got, construct, want)
			}
		}
	}
}

func FuzzWhatPassesIsHarmless(f *testing.F) {
	for _, row := range contentRows {
		f.Add(row.text)
	}
	f.Add(`[{"id":"a","content":"<b>"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		_, upload := Upload(text)
		constructs := []string{upload}
		for _, r := range []*Rules{rules61(), rules71()} {
			found := r.Content(text)
			if found == "" {
				assertHarmless(t, r, text)
			}
			constructs = append(constructs, found, r.Comment(text), r.Footnotes(text), r.GlobalStyles(jsontext.Value(text)))
		}
		for _, found := range constructs {
			if len(found) > 2000 || !utf8.ValidString(found) || strings.ContainsFunc(found, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("the construct %q is not short and printable", found)
			}
		}
	})
}

// Equal speeds at both sizes show that the time is linear.
func BenchmarkContent(b *testing.B) {
	for _, shape := range []struct{ name, before, repeated, after string }{
		{"post", "", editorOutput, ""},
		{"escaped blocks", "", escapedBlock, ""},
		{"less-than signs", "", "<", " a"},
		{"tags in a comment", "<!--", "<b>", "-->"},
		{"declarations", `<p style="`, "background:url(/a),linear-gradient(red,blue);", `">`},
		{"entities in a URL", `<a href="`, "&amp;", `">`},
	} {
		for _, mebibytes := range []int{1, 16} {
			b.Run(fmt.Sprintf("%s/%dMiB", shape.name, mebibytes), func(b *testing.B) {
				text := shape.before + strings.Repeat(shape.repeated, mebibytes<<20/len(shape.repeated)) + shape.after
				rules := rules71()
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					if found := rules.Content(text); found != "" {
						b.Fatal(found)
					}
				}
			})
		}
	}
}

// Footnotes checks the JSON text of meta.footnotes (_wp_filter_post_meta_footnotes).
func (r *Rules) Footnotes(jsonText string) string {
	for fault := range r.FootnoteFaults("", jsonText) {
		return fault.Construct
	}
	return ""
}

// Comment checks a comment or a note (pre_comment_content).
func (r *Rules) Comment(text string) string { return r.check(text, r.comment) }
