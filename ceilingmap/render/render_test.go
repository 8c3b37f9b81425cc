package render

import (
	"strings"
	"testing"
)

func TestContentKeepsWhatEveryReaderSees(t *testing.T) {
	for markup, want := range map[string]string{
		"":                       "",
		"One\nline\r\n\r\nTwo":   "<p>One<br />\nline</p>\n<p>Two</p>\n",
		"<h2>Head</h2>\n\nText":  "<h2>Head</h2>\n<p>Text</p>\n",
		"See [1], [2, 3] [TODO]": "<p>See [1], [2, 3] [TODO]</p>\n",
		"<!-- wp:paragraph -->\n<p>A</p>\n<!-- /wp:paragraph -->":                    "\n<p>A</p>\n",
		`<!-- wp:core/gallery {"ids":["a b"]} --><figure/><!-- /wp:core/gallery -->`: "<figure/>",
		`<!-- wp:latest-posts {"a":{"b":1}} /--><p>A</p><!-- wp:acme/x /-->`:         "<p>A</p>",
	} {
		if got := Content(markup); got != want || MayHide(markup) {
			t.Errorf("Content(%q) = %q, want %q", markup, got, want)
		}
	}
}

func TestWhatMayHidePartOfThePostIsFound(t *testing.T) {
	for _, markup := range []string{
		"[members]secret[/members]",
		`[map key="secret"]`,
		"[x]secret[<!-- wp:separator /-->/x]",
		"<!-- wp:acme/paywall --><p>secret</p><!-- /wp:acme/paywall -->",
		"<!-- wp:group --><!-- wp:query-no-results -->secret<!-- /wp:query-no-results --><!-- /wp:group -->",
		"<!-- wp:acme/paywall -->secret",
		"<!--\twp:acme/paywall\n{\"a\":\"/-->\"}\n-->secret",
		`<!-- wp:paragraph {"metadata":{"block\u0056isibility":false}} --><p>secret</p><!-- /wp:paragraph -->`,
		`<!-- wp:paragraph {"metadata":{"bindings":{}}} --><p>secret</p><!-- /wp:paragraph -->`,
		`<!-- wp:paragraph {"metadata":{},"metadata":{"blockVisibility":false}} --><p>secret</p><!-- /wp:paragraph -->`,
	} {
		if !Hides(markup) || !MayHide(markup) {
			t.Errorf("%q is taken to hide nothing", markup)
		}
	}
}

func TestWordsInBracketsAreKeptOnlyFromThoseWhoCannotEdit(t *testing.T) {
	for _, markup := range []string{"[form secret]", "As said [citation needed], A = B", "x = [a, b]", "See [the docs](https://example.com/?a=b)"} {
		if Hides(markup) || !MayHide(markup) {
			t.Errorf("%q: Hides is %t, and MayHide %t", markup, Hides(markup), MayHide(markup))
		}
	}
}

func TestAnExcerptIsTheFirstWords(t *testing.T) {
	for _, c := range []struct{ content, want string }{
		{"<p>A &amp; <b>B</b></p><script>code</script><!--more-->Rest", "<p>A &amp; B</p>\n"},
		{"<h2>A</h2><p>B</p>", "<p>A B</p>\n"},
		{"<textarea><img src=x></textarea>", "<p>&lt;img src=x></p>\n"},
		{strings.Repeat("w ", 55), "<p>" + strings.Repeat("w ", 54) + "w</p>\n"},
		{strings.Repeat("w ", 56), "<p>" + strings.Repeat("w ", 55) + "[&hellip;]</p>\n"},
	} {
		if got := Excerpt(c.content); got != c.want {
			t.Errorf("Excerpt(%q) = %q, want %q", c.content, got, c.want)
		}
	}
}

func FuzzAnUnknownBlockAlwaysHides(f *testing.F) {
	f.Add("<!-- wp:paragraph -->", "[x]")
	f.Fuzz(func(t *testing.T, inside, after string) {
		if markup := "<!-- wp:acme/paywall -->" + inside + "<!-- /wp:acme/paywall -->" + after; !Hides(markup) {
			t.Errorf("%q is rendered as %q", markup, Content(markup))
		}
	})
}

func BenchmarkContent(b *testing.B) {
	for name, unit := range map[string]string{"blocks": "<!-- wp:paragraph {\"a\":1} -->\n<p>Some words of text.</p>\n<!-- /wp:paragraph -->\n\n", "unclosed": "<!-- wp:a {<!-- wp:b /-->"} {
		markup := strings.Repeat(unit, (1<<20)/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(markup)))
			for b.Loop() {
				Content(markup)
			}
		})
	}
}
