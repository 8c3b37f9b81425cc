package kses

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	frame  = `<iframe src="https://maps.example/a"></iframe>`
	script = `<script>show("a")</script>`
	hiding = `<script>s="</textarea><img src=x onerror=a()>"</script>`
	intro  = "<!-- wp:paragraph -->\n<p>Thw way here.</p>\n<!-- /wp:paragraph -->\n\n"
)

func inHTML(markup string) string { return "<!-- wp:html -->\n" + markup + "\n<!-- /wp:html -->\n\n" }

func hidden(markup string) string {
	return `<!-- wp:group {"metadata":{"blockVisibility":false}} -->` + markup + "<!-- /wp:group -->"
}

// edit is a stored text, and the pairs of old and new passages that make the sent one of it.
type edit struct {
	name, stored string
	pairs        []string
}

func editOf(name, stored string, pairs ...string) edit { return edit{name, stored, pairs} }

func (e edit) sent(t *testing.T) string {
	sent := e.stored
	for pair := range slices.Chunk(e.pairs, 2) {
		if !strings.Contains(sent, pair[0]) {
			t.Fatalf("%s: the text has no %q", e.name, pair[0])
		}
		sent = strings.Replace(sent, pair[0], pair[1], 1)
	}
	return sent
}

var harmlessEdits = []edit{
	editOf("a typo beside a frame", intro+inHTML(frame), "Thw", "The"),
	editOf("a typo in the frame's own block", inHTML("<p>Thw map</p>"+frame), "Thw", "The"),
	editOf("a typo after a script", inHTML(script)+intro, "Thw", "The"),
	editOf("a typo in a classic post", "Thw map:\n\n"+frame+"\n\n<script>\nif (a < b && c[i]) go()\n</script>\n\nBye", "Thw", "The", "Bye", "I <3 it"),
	editOf("a typo beside an old script", "<script>// <![CDATA[\ngo()\n// ]]></script> <script><!--\ngo('<b>')\n//--></script> Thw", "Thw", "The"),
	editOf("a typo within a forbidden style", `<p style="color:rgb(1,2,3)">Thw <center>end</center></p>`, "Thw", "The", "end", "start"),
	editOf("a typo in a block with custom CSS", `<!-- wp:group {"style":{"css":"color:red"}} -->`+intro+"<!-- /wp:group -->", "Thw", "The"),
	editOf("a typo in a shortcode around a frame", "[row][col]Thw "+frame+"[/col][col]b[/col][/row]", "Thw", "The"),
	editOf("a typo beside a drawing and a form", inHTML(`<svg><title>A</title><path d="M0"/></svg><form><p><select><option>a</select></form>`)+intro, "Thw", "The"),
	editOf("a typo beside a tweet", inHTML(`<blockquote class="tweet">a</blockquote><script src="https://x.example/w.js"></script>`)+intro, "Thw", "The"),
	editOf("a typo before broken markup", intro+`<img src=x onerror="a`, "Thw", "The"),
	editOf("a typo beside a commented-out script", "<!-- "+script+" -->"+intro, "Thw", "The"),
	editOf("a typo beside a control character", "a\x0bb Thw", "Thw", "The"),
	editOf("a typo beside backslashes", intro+inHTML(`<script>s="\"\0"</script>`), "Thw", `C:\new`),
	editOf("new blocks around a script", intro+inHTML(script)+"END", "END", editorOutput, intro, editorOutput+intro),
	editOf("a new caption beside a frame", `[caption id="a"]<img src="/a">[/caption] `+frame+" END", "END", `[caption]<img src="/b"> b[/caption] [1] [[gallery]]`),
	editOf("a More block before a frame", intro+inHTML(frame), "<!-- wp:html", "<!-- wp:more -->\n<!--more-->\n<!-- /wp:more -->\n<!-- wp:html"),
	editOf("another address of a link", `<a href="/old"><img srcset="/a 2x"></a>`, "/old", "/new"),
	editOf("deleting one of two", inHTML(script)+intro+inHTML(frame), inHTML(script), ""),
	editOf("deleting a wrapped script whole", "[code]"+script+"[/code]"+frame, "[code]"+script+"[/code]", ""),
	editOf("sending broken blocks back", "<!-- /wp:a -->"+script+"<!-- wp:b {"),
}

var editsThatAreTheAgents = []edit{
	editOf("the code of a script", script, `"a"`, `"b"`),
	editOf("the text of a style", "<style>p{color:red}</style>", "red", "blue"),
	editOf("the text in a frame", "<iframe>a</iframe>", ">a<", ">b<"),
	editOf("the text in a drawing", "<svg><a>x</a></svg>", ">x<", ">y<"),
	editOf("the text in a formula", "<math><mi>x</mi></math>"+script, ">x<", ">y<"),
	editOf("the text in a textarea", "<textarea>x"+script+"</textarea>", ">x<", ">y<"),
	editOf("the text in a noscript", "<noscript><p>x</p></noscript>", ">x<", ">y<"),
	editOf("the text in a template", "<template><template></template><p>x</p></template>", ">x<", ">y<"),
	editOf("the text in a form", "<form><p>x</p></form>", ">x<", ">y<"),
	editOf("the text after an unclosed script", "<script>a();", ";", ";b()"),
	editOf("the text after a script that its end tag does not end", "<script><!--<script></script>x</script>", ">x<", ">y<"),
	editOf("the text after an open quote", `<img onerror="a();> x`, " x", " y"),
	editOf("the text after a quote that wptexturize curls", `<a onclick="if(a>b)c()">x</a>`, ">x<", ">y<"),
	editOf("the text after a script that a hidden block cuts", "<script>"+hidden("</script>")+"x", "-->x", "-->y"),
	editOf("uncommenting", "<!-- "+script+" -->", "<!-- ", "", " -->", ""),
	editOf("closing a comment early", "<!-- x "+script+" -->", "x", "-->"),
	editOf("commenting out", script, script, "<!-- "+script+" -->"),
	editOf("removing a quote", `<b title="`+script+`">`, `title="`, ">"),
	editOf("unwrapping from a textarea", "<textarea>"+script+"</textarea>", "<textarea>", ""),
	editOf("opening a textarea", `x<script>s="</textarea><img onerror=a>"</script>`, "x", "<textarea>"),
	editOf("opening a textarea in a block's attribute", "x"+frame, "x", `<!-- wp:search {"label":"\u003ctextarea\u003e"} /-->`),
	editOf("opening a textarea in a shortcode's attribute", "x"+frame, "x", `[caption caption="\x3ctextarea\x3e"]a[/caption]`),
	editOf("adding a synced pattern before a script", intro+script, intro, intro+`<!-- wp:block {"ref":1} /-->`),
	editOf("adding a synced pattern that has a closer", intro+script, intro, intro+`<!-- wp:core/block {"ref":1} --><!-- /wp:core/block -->`),
	editOf("adding a plugin's block before hidden markup", "x"+intro+hiding, "x", `<!-- wp:a/include {"id":1} --><!-- /wp:a/include -->`),
	editOf("binding a block before hidden markup", intro+hiding, "wp:paragraph", `wp:paragraph {"m\u0065tadata":{"bindings":{}}}`),
	editOf("a template that a script from elsewhere fills", inHTML(`<div ng-app>a</div><script src="/w.js"></script>`), ">a<", ">{{b()}}<"),
	editOf("any text beside a script that reads its sibling", `<p>a</p><script>run(document.currentScript.previousSibling.textContent)</script>`, ">a<", ">b<"),
	editOf("unwrapping from a pre", "<pre>"+script+"</pre>", "<pre>", "", "</pre>", ""),
	editOf("leaving a pre open", "<pre>"+script+"</pre>", "</pre>", ""),
	editOf("ending a pre for wpautop alone", "<pre>x"+script+"</pre>", "x", "<pre></pre>"),
	editOf("leaving a handler's element open", `<b onclick="a()">b</b> c`, "</b>", ""),
	editOf("wrapping in code", script, script, "<code>"+script+"</code>"),
	editOf("respelling the end of a pre", "<pre>a</pre>"+script, "</pre>", "</PRE>"),
	editOf("unwrapping from a hidden block", hidden(script)+intro, hidden(script), script),
	editOf("showing a hidden block", hidden(script), "false", "true"),
	editOf("stopping the block parser", intro+hidden(script), intro, "<!-- /wp:a -->"),
	editOf("leaving blocks open", hidden(inHTML(script)), "<!-- /wp:html -->", "", "<!-- /wp:group -->", ""),
	editOf("a page break in a hidden block", hidden("x"+frame), "x", "<!--nextpage-->"),
	editOf("showing the teaser", frame+"<!--more--><!--noteaser-->", "<!--noteaser-->", ""),
	editOf("moving a break into a shortcode", "<!--nextpage-->[gallery]"+frame+"[/gallery]", "<!--nextpage-->[gallery]", "[gallery]<!--nextpage-->"),
	editOf("turning wpautop off", "<script>a()\n\nb()</script>x", ">x", ">"+intro),
	editOf("unwrapping from a shortcode", "[gallery]"+script+"[/gallery]", "[/gallery]", ""),
	editOf("closing a shortcode early", "[gallery]x"+script+"[/gallery]", "]x", "][gallery][/gallery]"),
	editOf("hiding a shortcode in a tag", "[gallery]"+script+"[/gallery]", "[gallery]", `<br title="[gallery]">`),
	editOf("hiding a shortcode behind a <", "[gallery]<br>"+script+"[/gallery]", "[gallery]", "1 < [gallery"+"]"),
	editOf("hiding a shortcode in an embed", "[gallery]\n"+script+"[/gallery]", "[gallery]", "https://youtu.be/a?[gallery]"),
	editOf("closing a shortcode that a script opens", "<script>a[audio]</script>x", ">x", ">[/audio]alert(1)"),
	editOf("opening a shortcode that a script closes", `x<script>a[0]="<img onerror=b>"</script>`, "x", "[gallery "),
	editOf("an embed that swallows a delimiter", "x"+hidden("y"+script), "x", "[embed]", "y<", "[/embed]<"),
	editOf("closing a shortcode's head", "[gallery x "+script+"]", "x", "]"),
	editOf("joining two halves", "<scr<b></b>ipt>a()</scr<b></b>ipt>", "<b></b>", "", "<b></b>", ""),
	editOf("joining across a deleted frame", "<"+frame+"img src=x onerror=a>", frame, ""),
	editOf("repeating", script, script, script+script),
	editOf("changing the order of scripts", script+hiding, script+hiding, hiding+script),
	editOf("repeating a frame", frame, frame, frame+frame),
	editOf("moving to another block", inHTML(frame)+intro, frame, "", "Thw", frame),
	editOf("an element that a script names", `<p id="job">a</p><script>run(job.textContent)</script>`, ">a<", ">b<"),
	editOf("adding an element that a script names", `<script>run(el.dataset.mapUrl)</script>x`, ">x", `><b data-map-url="//evil">`),
	editOf("an element that a script selects", `<pre>a</pre><script>run(document.querySelector("pre"))</script>`, ">a<", ">b<"),
	editOf("any text beside eval", `<p>a</p><script>eval(document.body.innerText)</script>`, ">a<", ">b<"),
	editOf("the settings of a script from elsewhere", inHTML(`<div data-src="/a"></div>`)+inHTML(`<script src="/w.js"></script>`), `"/a"`, `"/b"`),
	editOf("the text that a handler reads", `<b onclick="run(this.innerText)">a</b>`, ">a<", ">b<"),
}

func TestWhatAnEditLeavesUntouchedIsNotHeldAgainstIt(t *testing.T) {
	for _, e := range harmlessEdits {
		if rules71().Content(e.stored) == "" {
			t.Errorf("%s: the stored text has nothing to excuse", e.name)
		}
		for fault := range rules71().ContentFaults(e.stored, e.sent(t)) {
			t.Errorf("%s: refused for %s at %s", e.name, fault.Construct, fault.Quote())
		}
	}
}

func TestAnEditThatMayChangeHowAConstructIsReadIsTheAgents(t *testing.T) {
	for _, e := range editsThatAreTheAgents {
		if slices.Collect(rules71().ContentFaults(e.stored, e.sent(t))) == nil {
			t.Errorf("%s passes: %q", e.name, e.sent(t))
		}
		if faults := slices.Collect(rules71().ContentFaults(e.stored, e.stored)); faults != nil {
			t.Errorf("%s: the text as it is stored is refused for %s", e.name, faults[0].Construct)
		}
	}
}

func TestFaultsNamesEachAddedConstructOnceWithItsPlace(t *testing.T) {
	stored := "<p>a</p>\n" + frame + "\n<style>a{}</style>"
	sent := "<p onclick=x srcset=y>a</p>\n" + frame + "\n<style>b{}</style>\n<svg><path/></svg><center>b</center>\n<script>a<b</script>"
	var got []string
	for f := range rules71().ContentFaults(stored, sent) {
		got = append(got, fmt.Sprint(f.Line, " ", f.Construct, " ", f.Quote(), " ", f.Stored))
	}
	expect(t, sent, strings.Join(got, "\n"), `1 the onclick attribute of <p> "<p onclick=x srcset=y>" false
1 the srcset attribute of <p> "<p onclick=x srcset=y>" false
3 the <style> element "<style>" true
4 the <svg> element "<svg>" false
4 the <center> element "<center>" false
5 the <script> element "<script>" false`)
}

func TestAFootnoteIsComparedWithTheStoredOneOfItsID(t *testing.T) {
	notes := func(pairs ...string) string {
		var list []map[string]string
		for pair := range slices.Chunk(pairs, 2) {
			list = append(list, map[string]string{"id": pair[0], "content": pair[1]})
		}
		return encode(list)
	}
	stored := notes("a", "Thw", "b", "See "+frame, "c", "")
	for sent, passes := range map[string]bool{
		stored: true,
		notes("a", "The", "b", "Look: "+frame, "c", "", "d", "new"): true,
		notes("b", frame):                    true,
		notes("a", frame):                    false,
		notes("b", frame, "b", frame):        false,
		notes("a", "<textarea>", "b", frame): false,
		notes("a", ""):                       false,
	} {
		if faults := slices.Collect(rules71().FootnoteFaults(stored, sent)); passes != (faults == nil) {
			t.Errorf("%s gives %v", sent, faults)
		}
	}
}

func FuzzATextSentBackAddsNothing(f *testing.F) {
	for _, e := range slices.Concat(harmlessEdits, editsThatAreTheAgents) {
		f.Add(e.stored)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if faults := slices.Collect(rules71().ContentFaults(text, text)); faults != nil {
			t.Errorf("%q is refused for %s", text, faults[0].Construct)
		}
		for _, stored := range []string{"", "<applet></applet>"} {
			if faults := slices.Collect(rules71().ContentFaults(stored, text)); faults == nil && rules71().Content(text) != "" && !strings.Contains(text, "<applet></applet>") {
				t.Errorf("%q passes in place of %q", text, stored)
			}
		}
	})
}

// Equal speeds at both sizes show that the time is linear.
func BenchmarkEdit(b *testing.B) {
	for name, repeated := range map[string]string{
		"post": editorOutput, "scripts": inHTML(script), "open elements": "<div>[a]", "open comments": "<!-- a", "open delimiters": "<!-- wp:a {",
		"open scripts": "<script>", "shortcodes": "[a]b[/a]", "brackets": "[[", "end tags": "</a", "handlers": "<a onclick='",
		"open script tags": "<script ona=b ",
	} {
		for _, kibibytes := range []int{128, 2048} {
			b.Run(fmt.Sprintf("%s/%dKiB", name, kibibytes), func(b *testing.B) {
				stored := script + strings.Repeat(repeated, kibibytes<<10/len(repeated))
				b.SetBytes(int64(len(stored)))
				for b.Loop() {
					for range rules71().ContentFaults(stored, "a"+stored+"b") {
						continue
					}
				}
			})
		}
	}
}
