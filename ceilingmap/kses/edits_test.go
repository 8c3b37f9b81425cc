package kses

import (
	_ "embed"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/net/html"

	"wp-agent-gateway/test/wptest"
)

var (
	//go:embed testdata/render.php
	renderPHP string

	storedPosts = flag.Int("posts", 250, "how many stored posts to edit at random")
	editSeed    = flag.Uint64("seed", 1, "the seed of those posts and edits")
)

// agentsWord is in all text that a random edit writes, and in no stored post.
const agentsWord = "zq"

// constructs have a # for a number that makes each unlike the others.
var constructs = []string{
	`<iframe src="https://example.com/#"></iframe>`, `<iframe src="/#"><a href="/">map</a></iframe>`, `<script>run(#)</script>`,
	"<script>\nrun(#)\n\nif (a < b && c[0]) go()\n</script>", `<script>a[audio]=#;s="</textarea><img src=x onerror=b#>"</script>`,
	`<script>s="[0]--><img src=x onerror=c#>"</script>`, "<script><!--\nrun(#)\n//--></script>", `<script src="/#.js"></script>`,
	`<style>.a#{color:red}</style>`, `<img src="/a" onerror="run(#)">`, `<a href="javascript:run(#)">go</a>`, `<b onclick="run(#)">go</b>`,
	`<svg onload="run(#)"><style>a{}</style><path d="M0"/></svg>`, `<form action="/#"><input name="q"><textarea>x</textarea></form>`,
	`<noscript><img src="/#" onload="run(#)"></noscript>`, `<template><script>run(#)</script></template>`, `<embed src="/#">`,
	`<span style="color:rgb(#,0,0)">red</span>`, `<object data="/#"><param name="a"></object>`,
}

var brokenConstructs = []string{
	`<script>run(#);`, `<img src=x onerror="run(#);`, `<a onclick="if(a>#)b()">go</a>`, `<script><!--<script></script>run(#)`,
	`<b title="<script>run(#)</script>">`, `<svg><style><img src=x onerror=run(#)></style></svg>`, `<scr<b></b>ipt>run(#)</script>`,
	`<noscript><p title="</noscript><img src=x onerror=run(#)>">`, `<?php echo # ?>`, `<![CDATA[<script>run(#)</script>]]>`, `<iframe src="/#">`,
}

// wrappings change or may change how what they hold is read. An edit also adds and removes their halves.
var wrappings = [][2]string{
	{"<!-- wp:html -->\n", "\n<!-- /wp:html -->"}, {"<!-- wp:group --><div>", "</div><!-- /wp:group -->"}, {"<div>", "</div>"},
	{"<!-- wp:test/hidden -->", "<!-- /wp:test/hidden -->"}, {`<!-- wp:group {"metadata":{"blockVisibility":false}} -->`, "<!-- /wp:group -->"},
	{"<!-- ", " -->"}, {"<textarea>", "</textarea>"}, {"<title>", "</title>"}, {"<pre>", "</pre>"}, {"<code>", "</code>"},
	{"[escape]", "[/escape]"}, {"[box]", "[/box]"}, {"[gallery]", "[/gallery]"}, {"[gallery ", "]"}, {"[[escape]", "[/escape]]"}, {"[embed]", "[/embed]"},
	{"<math>", "</math>"}, {"<template>", "</template>"}, {"", "<!--more--><!--noteaser-->"}, {"<!-- wp:shortcode -->", "<!-- /wp:shortcode -->"},
}

var insertions = []string{
	agentsWord, agentsWord + "()", "\n\n", "\n", " ", `"`, "'", "<", "1 < 2", ">", "[", "]", `\`, "[/audio]", "[audio]", "<!--nextpage-->", "<!--more-->", "<br>", "</p>", "</PRE>",
	"<!-- wp:test/hidden /-->", "<!-- wp:paragraph --><p>zq</p><!-- /wp:paragraph -->", "\nhttps://youtu.be/a?", `<i title="[escape]">`, "[escape][/escape]",
	"<script>zq()</script>", "<img src=x onerror=zq>", " onclick=zq ", `<!-- wp:search {"label":"\u003ctextarea\u003e"} /-->`, `<!-- wp:search {"label":"[escape]"} /-->`,
	"<!-- wp:test/opens /-->", "<!-- wp:test/opens --><!-- /wp:test/opens -->",
}

// post returns the parts of a stored post. A tidy one is as the block editor saves it.
func (g generator) post(isTidy bool) (parts []string) {
	for number := range 1 + g.IntN(3) {
		construct, around := g.pick(constructs...), wrappings[g.IntN(len(wrappings))]
		switch {
		case isTidy:
			around = wrappings[g.IntN(2)]
		case g.IntN(6) == 0:
			construct = g.pick(brokenConstructs...)
		case g.IntN(3) == 0:
			around = [2]string{}
		}
		if isTidy || g.IntN(2) == 0 {
			parts = append(parts, "<!-- wp:paragraph -->\n<p>", "Some words.", "</p>\n<!-- /wp:paragraph -->\n\n")
		}
		parts = append(parts, around[0], g.pick("", "words "), strings.ReplaceAll(construct, "#", fmt.Sprint(number+1)), g.pick("", " words"), around[1], "\n\n")
	}
	return parts
}

// edit changes whole parts, or bytes anywhere.
func (g generator) edit(parts []string) string {
	parts = slices.Clone(parts)
	for range 1 + g.IntN(3) {
		at, other, around := g.IntN(len(parts)), g.IntN(len(parts)), wrappings[g.IntN(len(wrappings))]
		switch g.IntN(9) {
		case 0, 1:
			parts[at] = ""
		case 2:
			parts[at], parts[other] = parts[other], parts[at]
		case 3:
			parts[at] += parts[other]
		case 4:
			parts[min(at, other)] = around[0] + parts[min(at, other)]
			parts[max(at, other)] += around[1]
		case 5:
			parts[at] += around[g.IntN(2)]
		case 6:
			cut := g.IntN(len(parts[at]) + 1)
			parts[at] = parts[at][:cut] + g.pick("", agentsWord, g.pick(insertions...)) + parts[at][min(cut+g.IntN(3), len(parts[at])):]
		default:
			parts[at] += g.pick(insertions...)
		}
	}
	return strings.Join(parts, "")
}

// harmlessEdit rewrites the paragraphs of a tidy post, and may delete the last construct with its block.
func (g generator) harmlessEdit(parts []string) string {
	if g.IntN(3) == 0 {
		parts = parts[:len(parts)-6]
	}
	return strings.ReplaceAll(strings.Join(parts, ""), "Some words.", g.pick("zq", `It's "zq" &amp; <a href="/zq">more</a> [1]`, "1 < 2", `C:\new\0`,
		`<mark style="background-color:rgba(0, 0, 0, 0);color:#cf2e2e">zq</mark>`, "zq</p>\n<!-- /wp:paragraph -->\n<!-- wp:paragraph -->\n<p>zq"))
}

type rendering struct {
	Saved string   `json:"saved"`
	Pages []string `json:"pages"`
}

// activeParts counts the scripts, styles, frames and handlers that a browser finds in pages, each by all that it holds.
func activeParts(t *testing.T, pages ...string) map[string]int {
	found := map[string]int{}
	var walk func(*html.Node)
	walk = func(node *html.Node) {
		if node.Type == html.ElementNode {
			if node.Data == "template" {
				return
			}
			// The Search block's form has more attributes, and an <object> without any is allowed.
			if slices.Contains([]string{"script", "style", "iframe", "embed"}, node.Data) || (node.Data == "form" || node.Data == "object") && len(node.Attr) == 1 {
				part := fmt.Sprint(node.Data, node.Attr)
				if node.FirstChild != nil && (node.Data == "script" || node.Data == "style") {
					part += strings.TrimSpace(node.FirstChild.Data)
				}
				found[part]++
			}
			for _, a := range node.Attr {
				if strings.HasPrefix(a.Key, "on") || strings.HasPrefix(a.Val, "javascript:") {
					found[a.Key+"="+a.Val] = 1 // A browser repeats a <b> in each paragraph that it spans.
				}
			}
		}
		for child := range node.ChildNodes() {
			walk(child)
		}
	}
	for _, page := range pages {
		document, err := html.Parse(strings.NewReader("<body>" + page + `<footer class="a" id='b'></footer>`))
		if err != nil {
			t.Fatal(err)
		}
		walk(document)
	}
	return found
}

// bareBackslash matches one that would pass for an escape once the tag after it is stripped.
var bareBackslash = regexp.MustCompile(`\\+([^u\\])`)

// stripped counts the characters of which kses leaves fewer than the text has. It knows nothing of tags or lists.
func stripped(text, saved string) map[string]int {
	counts := map[string]int{}
	for step, version := range map[int]string{1: text, -1: saved} {
		for _, c := range substance(bareBackslash.ReplaceAllString(version, "$1")) {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				counts[string(c)] += step
			}
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count <= 0 })
	return counts
}

func gained(before, after map[string]int) (parts []string) {
	for part, count := range after {
		if count > before[part] {
			parts = append(parts, part)
		}
	}
	return parts
}

func TestAnEditThatPassesStoresChangesAndRevivesNoScript(t *testing.T) {
	site := wptest.Open(t)
	rules, g := rulesOf(t, site), generator{Rand: rand.New(rand.NewPCG(*editSeed, 0))}
	type trial struct {
		stored, sent int
		passes       bool
	}
	var texts []string
	var trials []trial
	for i := range *storedPosts {
		isTidy := i%4 == 0
		parts := g.post(isTidy)
		stored, at := strings.Join(parts, ""), len(texts)
		texts = append(texts, stored)
		for j := range 24 {
			sent, isHarmless := g.edit(parts), isTidy && j < 2
			if isHarmless {
				sent = g.harmlessEdit(parts)
			}
			faults := slices.Collect(rules.ContentFaults(stored, sent))
			if isHarmless && faults != nil {
				t.Errorf("%q\nin place of %q\nis refused for %s at %s", sent, stored, faults[0].Construct, faults[0].Quote())
			}
			// A few of those that are refused show that the checks below can fail.
			if sent != stored && (faults == nil && rules.Content(sent) != "" || faults != nil && j == 2) {
				trials, texts = append(trials, trial{at, len(texts), faults == nil}), append(texts, sent)
			}
		}
	}
	shown := decode[[]rendering](t, site.PHP(t, renderPHP, []byte(encode(texts))))

	passed, caught := 0, map[string]int{}
	for _, trial := range trials {
		stored, sent, before, after := texts[trial.stored], texts[trial.sent], shown[trial.stored], shown[trial.sent]
		for harm, parts := range map[string][]string{
			"adds what kses strips": gained(stripped(stored, before.Saved), stripped(sent, after.Saved)),
			"activates as stored":   gained(activeParts(t, stored), activeParts(t, sent)),
			"activates as rendered": gained(activeParts(t, before.Pages...), activeParts(t, after.Pages...)),
		} {
			if parts != nil && trial.passes {
				t.Errorf("%q\nin place of %q\npasses, and %s %q", sent, stored, harm, parts)
			} else if parts != nil {
				caught[harm]++
			}
		}
		if trial.passes {
			passed++
		}
	}
	t.Logf("%d edits of %d posts: %d pass and keep a forbidden construct; of %d refused ones, %v", 24**storedPosts, *storedPosts, passed, len(trials)-passed, caught)
	if passed < 2**storedPosts || len(caught) < 3 {
		t.Error("the edits are too one-sided to show anything")
	}
}
