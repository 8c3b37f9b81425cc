package replace_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/internal/text/replace"
)

const host = "blog.example"

func TestEachSpellingIsReplacedInKind(t *testing.T) {
	const from, to = "https://a.example/x--y?p=1&q=2", "https://b.example/z--w?r=3&s=4"
	r := replace.New(from, to, replace.Whole, host)
	for _, c := range []struct {
		around string
		pairs  []string
	}{
		{`<a href="@">link</a>`, nil},
		{`<a href='@'>link</a>`, []string{"&", "&amp;"}},
		{`<p>See @.</p>`, []string{"&", "&#038;"}},
		{`[button url="@"]`, nil},
		{`<!-- wp:embed {"url":"@"} /-->`, []string{"&", `\u0026`, "--", `\u002d\u002d`}},
		{`<!-- wp:embed {"url":"@"} /-->`, []string{"&", `\u0026amp;`, "--", `\u002d\u002d`, "/", `\/`}},
		{`<!-- wp:a/b {"x":[{"y":"\u003ca href=\u0022@\u0022\u003e"}]} -->`, []string{"&", `\u0026amp;`, "--", `\u002d\u002d`}},
		{`<script type="application/ld+json">{"url":"@"}</script>`, []string{"/", `\/`, "&", `\u0026`}},
		{`<div style="background:url(@)">`, []string{"&", "&amp;"}},
		{`<a href="https://share.example/?u=@&amp;t=1">`, []string{":", "%3A", "/", "%2F", "?", "%3F", "=", "%3D", "&", "%26"}},
	} {
		spell := strings.NewReplacer(c.pairs...).Replace
		stored, want := strings.Replace(c.around, "@", spell(from), 1), strings.Replace(c.around, "@", spell(to), 1)
		if got := replace.Apply(stored, r.InHTML(stored)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	const notes = `[{"content":"<a href=\"https:\/\/a.example\/x--y?p=1&amp;q=2\">a<\/a>","id":"n"}]`
	if got := replace.Apply(notes, r.InJSON(notes)); got != `[{"content":"<a href=\"https:\/\/b.example\/z--w?r=3&amp;s=4\">a<\/a>","id":"n"}]` {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsOnlyLikeTheOldTextIsLeftAndNamed(t *testing.T) {
	const old, moved = "https://a.example/old", "https://a.example/new"
	type kinds = []replace.Kind
	for _, c := range []struct {
		from, to     string
		reach        replace.Reach
		stored, want string
		left         kinds
	}{
		{old, moved, replace.Whole, old + "/ " + old + "?a=1 (" + old + "#b), " + old + ".", moved + "/ " + moved + "?a=1 (" + moved + "#b), " + moved + ".", nil},
		{old, moved, replace.Whole, old + "-2 " + old + ".pdf " + old + "er " + old + "/a", "", kinds{replace.Longer, replace.Longer, replace.Longer, replace.Below}},
		{old, moved, replace.Whole, "https://archive.example/2020/" + old, "", kinds{replace.Longer}},
		{old + "/", moved, replace.Paths, old + "/a " + old + "/ " + old + "-2", moved + "/a " + moved + " " + old + "-2", kinds{replace.Longer}},
		{old, moved + "/", replace.Whole, old + "/ " + old, moved + "/ " + moved + "/", nil},
		{old, moved + ".pdf", replace.Whole, old + "/", moved + ".pdf", nil},
		{old, moved, replace.Anywhere, old + "-2", moved + "-2", nil},
		{old, moved + "?a=1", replace.Whole, old + "?b=2 " + old + "#c", old + "?b=2 " + moved + "?a=1#c", kinds{replace.Longer}},
		{old, moved, replace.Whole, "http://a.example/old //www.a.example/old HTTPS://A.example/old", "", kinds{replace.Similar, replace.Similar, replace.Similar}},
		{"http://a.example/old", old, replace.Whole, "http://a.example/old " + old, old + " " + old, nil},
		{"https://blog.example/old", moved, replace.Whole, `<a href="/old">a</a> https://c.example/old`, "", kinds{replace.Similar}},
		{"/old", "/new", replace.Whole, `<a href="/old">https://blog.example/old</a> /a/old https://c.example/old`, `<a href="/new">https://blog.example/new</a> /a/old https://c.example/old`, kinds{replace.Longer, replace.Longer}},
		{"a.example", "b.example", replace.Whole, "https://a.example/x data.example a.example.org", "https://b.example/x data.example a.example.org", kinds{replace.Longer, replace.Longer}},
		{old, old + "/v2", replace.Paths, old + "/v2 " + old + "/v2/a " + old + "/v20", old + "/v2 " + old + "/v2/a " + old + "/v2/v20", nil},
		{old, old + "-2", replace.Anywhere, old + " " + old + "-2", old + "-2 " + old + "-2", nil},
		{"/café", "/thé", replace.Whole, "/caf%c3%a9 /caf%C3%A9 /caf&eacute;", "/th%c3%a9 /th%C3%A9 /thé", nil},
		{"Acme", "The Acme & Co", replace.Whole, "Acme's, The Acme &amp; Co, Acmes, ACME", "The Acme &amp; Co's, The Acme &amp; Co, Acmes, ACME", kinds{replace.Longer, replace.Similar}},
		{"center", "middle", replace.Whole, `<!-- wp:center {"center":"center"} --><center class="center" title="center">center`, `<!-- wp:center {"center":"center"} --><center class="center" title="middle">middle`, kinds{replace.Setting, replace.Setting}},
		{"東京", "大阪", replace.Whole, "私は東京に行く", "私は大阪に行く", nil},
		{old, moved + "'", replace.Whole, `<script>go('` + old + `')</script><p style="background:url(` + old + `)">`, "", kinds{replace.Unfit, replace.Unfit}},
		{old, moved + `"]`, replace.Whole, `[a b="` + old + `"]`, `[a b="` + moved + `&quot;&#093;"]`, nil},
	} {
		places := replace.New(c.from, c.to, c.reach, host).InHTML(c.stored)
		var left kinds
		for _, p := range places {
			if p.Kind != replace.Replaced {
				left = append(left, p.Kind)
			}
		}
		if c.want == "" {
			c.want = c.stored
		}
		if got := replace.Apply(c.stored, places); got != c.want || !slices.Equal(left, c.left) {
			t.Errorf("%s to %s in %s:\ngot  %s %v\nwant %s %v", c.from, c.to, c.stored, got, left, c.want, c.left)
		}
	}
}

var blockJSON = regexp.MustCompile(`^ wp:\S+ (\{.*\}) /?$`)

// structure lists the tags, their attributes' names, and for each comment whether it holds valid JSON.
func structure(markup string) (parts []string) {
	for tokens := html.NewTokenizer(strings.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
		case html.CommentToken:
			found := blockJSON.FindStringSubmatch(token.Data)
			parts = append(parts, fmt.Sprint(found != nil && jsontext.Value(found[1]).IsValid()))
		default:
			parts = append(parts, token.Data)
			for _, attribute := range token.Attr {
				parts = append(parts, attribute.Key)
			}
		}
	}
	return parts
}

func TestNoNewTextChangesTheStructureAndTheEditsDoTheSame(t *testing.T) {
	const old = "https://a.example/old"
	blocks := []string{
		`<a href="@">@</a>`, `<img src='@' alt="é">`, `<img src=@ >`, `<p>é @-2 é</p>`, `<!-- @ -->`, `<script>"@"</script>`,
		`<!-- wp:embed {"url":"@"} /-->`, `<!-- wp:a {"b":"\u003ca href=\u0022@\u0022\u003e"} -->`, `<p style="a:url(@)">`,
	}
	pieces := []string{`"`, `'`, "-->", "--", "-", "<", ">", `\`, "&", " ", "}", "</script>", "<b ", "x=", "/", "é", old, "a"}
	random := rand.New(rand.NewPCG(7, 14))
	some := func(of []string, most int) (joined string) {
		for range 1 + random.IntN(most) {
			joined += of[random.IntN(len(of))]
		}
		return joined
	}
	for range 2000 {
		stored, to := strings.ReplaceAll(some(blocks, 12), "@", old), "https://b.example/"+some(pieces, 4)
		places := replace.New(old, to, replace.Whole, host).InHTML(stored)
		got := replace.Apply(stored, places)
		if !slices.Equal(structure(got), structure(stored)) {
			t.Fatalf("%q makes\n%s of\n%s", to, got, stored)
		}
		if got == stored {
			continue
		}
		if edited, err := passage.Apply(stored, replace.Edits(stored, places)); edited != got {
			t.Fatalf("the edits make\n%s (%v), not\n%s", edited, err, got)
		}
	}
}

func FuzzPlacesLieInOrderWithinTheText(f *testing.F) {
	f.Add(`<!-- wp:a {"b":"\/old\u0026amp;"} --><a href="/old">&#47;old</a>`, "/old", "/new")
	f.Fuzz(func(t *testing.T, stored, from, to string) {
		r := replace.New(from, to, replace.Anywhere, host)
		for _, places := range [][]replace.Place{r.InHTML(stored), r.InJSON(stored)} {
			end := 0
			for _, p := range places {
				if p.Start < end || p.End < p.Start || p.End > len(stored) {
					t.Fatalf("%+v in %q", places, stored)
				}
				end = p.End
			}
		}
	})
}
