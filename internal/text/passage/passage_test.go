package passage_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/internal/text/passage"
)

type edits = []passage.Edit

func one(oldText, newText string) edits { return edits{{OldText: oldText, NewText: newText}} }
func all(oldText, newText string) edits {
	return edits{{OldText: oldText, NewText: newText, ReplaceAll: true}}
}

func TestAnEditChangesOnlyWhatItsTextsDifferIn(t *testing.T) {
	for _, c := range []struct {
		stored string
		edits  edits
		want   string
	}{
		{"It's thw end", one("It&#8217;s thw", "It&#8217;s the"), "It's the end"},
		{"It&#8217;s thw end", one("It's thw", "It's the"), "It&#8217;s the end"},
		{"It’s it's", one("t's", "t is"), "It’s it is"},
		{"It&#039;s", one("It's", "It’s"), "It’s"},
		{`a "b" -- c... 9x9 (tm) d`, one("a “b” — c… 9×9 ™ d", "A “b” — see… 9×9 ™ D"), `A "b" -- see... 9x9 (tm) D`},
		{"a&nbsp;b\r\n\r\nR&amp;D caf&eacute;", one("a b\nR&D café", "one b\nR&D café!"), "one&nbsp;b\r\n\r\nR&amp;D caf&eacute;!"},
		{"say “hi” now", one(`say "hi" now`, `<a href="hi">say "it"</a>`), `<a href="hi">say “it”</a>`},
		{"a’ b&#39; a‘", all("a'", "c'"), "c’ b&#39; c‘"},
		{"aaaaa", all("aa", "a"), "aaa"},
		{"one two", append(one("one", "three"), one("three two", "four")...), "four"},
		{"a & b; it’s", one("& b; it's", ""), "a "},
	} {
		if got, err := passage.Apply(c.stored, c.edits); got != c.want || err != nil {
			t.Errorf("%q with %+v gives %q, %v, want %q", c.stored, c.edits, got, err, c.want)
		}
	}
}

func TestAnEditThatDoesNotFitSaysWhy(t *testing.T) {
	for _, c := range []struct {
		stored        string
		edits         edits
		problem, hint string
	}{
		{"aaa", one("aa", "b"), "more than once", "⟦aaa⟧ and ⟦aaa⟧"},
		{"it’s it&#39;s", one("it's", "b"), "more than once", "it&#39;s"},
		{"&lt;b&gt;", one("<b>", "<i>"), "does not occur", ""},
		{"a", one("", "b"), "must not be empty", ""},
		{"a", all("nothing like it", "b"), "does not occur", ""},
		{"a b", append(one("a", "c"), one("a", "d")...), "edits[1] does not fit", ""},
		{strings.Repeat("é ", 500) + "We <em>open at nine</em> on weekdays.", one("we open at nine on weekdays", ""), "does not occur", "We <em>open at nine</em> on weekdays"},
		{"a", slices.Repeat(one("a", "a"), passage.MostEdits+1), "at most 100", ""},
		{"a", slices.Repeat(all("a", strings.Repeat("a", 1000)), 5), "edits[2]", ""},
		{strings.Repeat("a", passage.MostPlaces), slices.Repeat(all("a", "a"), 2), "at most 100000 places", ""},
	} {
		got, err := passage.Apply(c.stored, c.edits)
		fault, ok := errors.AsType[*passage.Error](err)
		if !ok || got != "" || !strings.Contains(fault.Problem, c.problem) || !strings.Contains(fault.Hint, c.hint) || c.hint == "" && fault.Hint != "" {
			t.Errorf("%.40q gives %.40q, %v, want %q and %q", c.stored, got, err, c.problem, c.hint)
		}
	}
}

func TestTheDigestTellsWhetherEditsMeetTheSamePassages(t *testing.T) {
	_, first, _ := passage.Fit("So it's on, so it's off.", all("it's", "it's not"))
	for stored, same := range map[string]bool{
		"Yes. So it's on, so it's off. More.": true, "So it's up, so it's down.": true, "And it's on, or it's off.": true,
		"So it's on.": false, "So it’s on, so it’s off.": false, "So it's not on, so it's off.": false,
		"So bit's on, so it's off.": false, "And it's up, or it's down.": false,
	} {
		if _, digest, err := passage.Fit(stored, all("it's", "it's not")); err != nil || digest.Matches(first) != same {
			t.Errorf("%q: %v, want the same digest: %t", stored, err, same)
		}
	}
}

// The edit swaps some words, so every spelling between them must come out as it is stored.
func TestAnySpellingIsFoundAndKept(t *testing.T) {
	spellings := [][]string{
		{"'", "’", "&#8217;", "&#039;", "&rsquo;"}, {`"`, "“", "&quot;", "&#8221;"}, {"-", "--", "—", "&#8211;"},
		{"...", "…", "&hellip;"}, {" ", "&nbsp;", "\r\n", "\n\n", "\u00a0"}, {"&", "&amp;", "&#038;"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var stored, seen, sent, want string
		for i := range 1 + random.IntN(25) {
			word := "w" + string(rune('a'+i))
			changed := []string{word, word, word, "new" + word, word + "<br>" + word}[random.IntN(5)]
			among := spellings[random.IntN(len(spellings))]
			kept, shown := among[random.IntN(len(among))], among[random.IntN(len(among))]
			stored, seen, sent, want = stored+word+kept, seen+word+shown, sent+changed+shown, want+changed+kept
		}
		if got, err := passage.Apply("<p>’"+stored+"end’</p>", one(seen+"end", sent+"end")); got != "<p>’"+want+"end’</p>" {
			t.Fatalf("%q, with %q for %q, gives %q, %v", stored, sent, seen, got, err)
		}
	}
}

func FuzzAnEditThatChangesNothingKeepsEveryByte(f *testing.F) {
	f.Add("it’s a -- b&nbsp;\r\n...", "'s a — b …")
	f.Add("&#x;&amp;lt;'''\xff", "&lt;")
	f.Fuzz(func(t *testing.T, stored, text string) {
		if got, err := passage.Apply(stored, all(text, text)); err == nil && got != stored {
			t.Errorf("%q became %q", stored, got)
		}
	})
}
