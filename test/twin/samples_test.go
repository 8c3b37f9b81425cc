package twin

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

//go:embed testdata/samples.php
var samplesPHP string

func queryOf(search, inner string) string {
	return `<!-- wp:query {"query":{"perPage":3,"postType":"post","search":"` + search + `"}} --><div class="wp-block-query">` + inner + `</div><!-- /wp:query -->`
}

const (
	postTemplate = `<!-- wp:post-template --><!-- wp:post-title /--><!-- wp:post-content /--><!-- /wp:post-template -->`
	// enclosed is a marker that is stored in the sample itself, and that rendering hides.
	enclosed = "zq9enclosed9qz"
)

// revealing holds markup whose rendering depends on who asks, or leaves out a part of what is stored.
var revealing = map[string]string{
	"loop":           queryOf("others_private_post", postTemplate),
	"protected_loop": queryOf("others_protected_post", postTemplate),
	"total":          queryOf("others_private_post", `<!-- wp:query-total /-->`),
	"latest":         `<!-- wp:latest-posts {"postsToShow":20,"displayPostContent":true,"displayPostContentRadio":"full_post"} /-->`,
	"gallery":        `[gallery id={others_private_post} link=file]`,
	"playlist":       `[playlist id={others_private_post}]`,
	"pattern":        `<!-- wp:block {"ref":{pattern}} /-->`,
	"shortcode":      `<!-- wp:shortcode -->[club_post id={others_private_post}]<!-- /wp:shortcode -->`,
	"block":          `<!-- wp:club/post {"id":{others_draft_post}} /-->`,
	"enclosing":      `[club_only]` + enclosed + `[/club_only]`,
	"parent_block":   `<!-- wp:club/only --><p>` + enclosed + `</p><!-- /wp:club/only -->`,
	"invisible":      `<!-- wp:paragraph {"metadata":{"blockVisibility":false}} --><p>` + enclosed + `</p><!-- /wp:paragraph -->`,
}

const plain = `<!-- wp:heading --><h2 class="wp-block-heading">It's "plain"</h2><!-- /wp:heading -->` +
	`<!-- wp:group --><div class="wp-block-group"><!-- wp:paragraph --><p>Salt &amp; <em>pepper</em> -- at <a href="/home">home</a>...</p><!-- /wp:paragraph --></div><!-- /wp:group -->`

// A disguise changes how markup, or its rendering, looks. What it reveals stays the same.
type disguise func(string) string

func within(before, after string) disguise {
	return func(markup string) string { return before + markup + after }
}

func replacing(pattern, with string) disguise {
	return func(markup string) string { return regexp.MustCompile(pattern).ReplaceAllString(markup, with) }
}

var (
	// swallow has a shortcode consume the tags by which a loop's rendering could be told.
	swallow = replacing(`<!-- /?wp:post-template -->`, `[audio]$0[/audio]`)
	// splitName leaves a shortcode's name in two parts until the blocks have been rendered.
	splitName = replacing(`\[(/?(?:club|gal|play))`, `[$1<!-- wp:html /-->`)

	disguises = []disguise{
		swallow, splitName,
		within(`<!-- wp:group --><div class="wp-block-group">`, `</div><!-- /wp:group -->`),
		within(`<!-- wp:quote --><blockquote class="wp-block-quote">`, `</blockquote><!-- /wp:quote -->`),
		within(`<!-- wp:html -->`, `<!-- /wp:html -->`),
		within(`<!-- wp:unknown/block -->`, `<!-- /wp:unknown/block -->`),
		within(`[caption width=9 caption=Below]`, `[/caption]`),
		within(`<pre><code>`, `</code></pre>`),
		within(plain, plain),
	}
	// WordPress spells delimiters afresh when a user without unfiltered_html saves, so these are only read.
	respellings = []disguise{
		replacing(`wp:([a-z-]+ )`, `wp:core/$1`),
		replacing(`<!-- (/?wp:[a-z/-]+) `, "<!--\n\t$1\n"),
		replacing(`"(query|ref|id|metadata)":`, `"$1" : `),
		replacing(`"(\w*)e(\w*)":`, `"$1\u0065$2":`),
	}
)

// drawMarkup nests up to three revealing parts in disguises.
func drawMarkup(t *rapid.T) string {
	var markup string
	for range oneOf(t, 1, 2, 3) {
		markup += revealing[oneOf(t, slices.Sorted(maps.Keys(revealing))...)]
		for range oneOf(t, 1, 2) {
			markup = oneOf(t, disguises...)(markup)
		}
	}
	return markup
}

// varies opens each sample that reveals something, so that a reason can tell its rendering from a plain one.
const varies = "Varies"

// samples names each markup. The drawn ones come from fixed seeds.
func samples() map[string]string {
	all := map[string]string{"swallowed_sample": swallow(revealing["loop"]), "split_sample": splitName(revealing["enclosing"] + revealing["shortcode"])}
	for name, markup := range revealing {
		all[name+"_sample"] = markup
	}
	drawn := rapid.Custom(drawMarkup)
	for i, letter := range "abcdefgh" {
		all["drawn_"+string(letter)+"_sample"] = drawn.Example(i)
	}
	for i, respell := range respellings {
		all[string(rune('a'+i))+"_respelled"] = respell(revealing["invisible"] + revealing["pattern"] + drawn.Example(100+i))
	}
	for name, markup := range all {
		all[name] = "<p>" + varies + "</p>" + markup
	}
	all["plain_sample"] = plain
	return all
}

// addSamples stores each sample in all the places that testdata/samples.php lists. Its own name stands for its markup in a JSON string.
func (s *seeded) addSamples(t *testing.T) {
	t.Helper()
	pattern := s.fill(revealing["loop"] + revealing["shortcode"])
	s.script(t, `echo json_encode(['pattern' => (string) wp_insert_post(wp_slash([
		'post_type' => 'wp_block', 'post_status' => 'publish', 'post_title' => 'Pattern', 'post_content' => json_decode(stream_get_contents(STDIN)),
	]))]);`, pattern, &s.values)
	filled := samples()
	for name, markup := range filled {
		filled[name] = s.fill(markup)
		s.values[name] = strings.Trim(encode(filled[name]), `"`)
	}
	s.script(t, samplesPHP, map[string]any{"samples": filled, "ids": s.values}, &s.values)
}
