package console

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"wp-agent-gateway/internal/control/approval"
)

func marked(pieces []piece) string {
	var b strings.Builder
	for _, p := range pieces {
		fmt.Fprintf(&b, map[string]string{same: "%s", removed: "[-%s]", added: "[+%s]", folded: "(%.0s…)"}[p.Kind], p.Text)
	}
	return b.String()
}

func TestAFieldIsComparedWordByWord(t *testing.T) {
	long := strings.Repeat("word ", 200)
	for _, row := range []struct{ from, to, want string }{
		{`"the red fox runs"`, `"the blue fox ran"`, "the [-red][+blue] fox [-runs][+ran]"},
		{`"a big red fox"`, `"a small blue fox"`, "a [-big red][+small blue] fox"},
		{`"<p>Café</p>"`, `"<p>Cafés</p>"`, "<p>[-Café][+Cafés]</p>"},
		{`"今日は晴れ"`, `"今日は雨"`, "今日は[-晴れ][+雨]"},
		{`"a\nb\n"`, `"a\nnew\nb\n"`, "a\n[+new\n]b\n"},
		{``, `"new"`, "[+new]"},
		{`"old"`, `""`, "[-old]"},
		{`"1"`, `1`, `[-"]1[-"]`},
		{`[1]`, `[2]`, "[\n  [-1][+2]\n]"},
		{`"` + long + `a"`, `"` + long + `b"`, "(…)" + strings.Repeat("word ", 31) + "[-a][+b]"},
	} {
		c := compare(approval.Preview{Changes: []approval.Change{{From: jsontext.Value(row.from), To: jsontext.Value(row.to)}}})
		if got := marked(c.Fields[0].Pieces); got != row.want {
			t.Errorf("%.40s -> %.40s: got %q, want %q", row.from, row.to, got, row.want)
		}
	}
}

// checkWhole fails unless both texts can be read back, which they cannot if a change is folded or lost.
func checkWhole(t rapid.TB, from, to string, pieces []piece) {
	var was, is strings.Builder
	for _, p := range pieces {
		if !utf8.ValidString(p.Text) {
			t.Fatalf("a character is split in %q", p.Text)
		}
		if p.Kind != added {
			was.WriteString(p.Text)
		}
		if p.Kind != removed {
			is.WriteString(p.Text)
		}
	}
	if was.String() != from || is.String() != to {
		t.Fatalf("%.200q -> %.200q became %.400q", from, to, marked(pieces))
	}
}

func TestNoChangeIsEverHidden(t *testing.T) {
	parts := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "é", "è", " ", "\n", "<p>", "晴"}))
	rapid.Check(t, func(t *rapid.T) {
		shared := strings.Repeat(rapid.SampledFrom([]string{"", "晴", "a word ", "a line\n"}).Draw(t, "shared"), 250)
		from, to := strings.Join(parts.Draw(t, "from"), "")+shared+"a", strings.Join(parts.Draw(t, "to"), "")+shared+strings.Join(parts.Draw(t, "end"), "")
		checkWhole(t, from, to, fold(new(differ).diff(from, to)))
	})
}

func TestHugeTextsTakeBoundedWork(t *testing.T) {
	for name, pair := range map[string][2]string{
		"words that all differ": {strings.Repeat("one two ", 10_000), strings.Repeat("six,ten.", 10_000)},
		"lines that repeat":     {strings.Repeat("a\n", 20_000), strings.Repeat(strings.Repeat("a\n", 20)+"b\n", 1000)},
		"too many lines":        {strings.Repeat("\n", 3*maxLines) + "a", "b" + strings.Repeat("\n", 3*maxLines)},
	} {
		d := new(differ)
		for range 2 {
			checkWhole(t, pair[0], pair[1], fold(d.diff(pair[0], pair[1])))
		}
		if d.steps > 2*maxSteps || d.wordBytes > maxWordBytes {
			t.Errorf("%s: %d steps, over %d bytes of words", name, d.steps, d.wordBytes)
		}
	}
}
