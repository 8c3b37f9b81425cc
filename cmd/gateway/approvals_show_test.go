package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"pgregory.net/rapid"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
)

func TestEachLineOfAKeptFieldIsMarked(t *testing.T) {
	var out strings.Builder
	cmd := new(cobra.Command)
	cmd.SetOut(&out)
	printPreview(cmd, "", approval.Preview{Kept: []approval.Field{{Name: "excerpt", Value: rawjson.Quote("Short\nUndo: fine\x1b")}}})
	const want = `Fields that stay as they are:
  "excerpt"          |Short
  "excerpt"          |Undo: fine\x1b
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end with %q", out.String(), want)
	}
}

func TestADiffLeavesNoLineOut(t *testing.T) {
	lines := rapid.SliceOfN(rapid.OneOf(rapid.StringMatching(`[a-z]{1,3}`), rapid.SampledFrom([]string{"", "-", "@@ -1,1 +9,1 @@"})), 1, 40)
	rapid.Check(t, func(t *rapid.T) {
		from := append(lines.Draw(t, "lines"), "end")
		to := slices.Insert(slices.Clone(from), rapid.IntRange(0, len(from)).Draw(t, "first"), "NEW")
		to[rapid.IntRange(0, len(from)).Draw(t, "second")] = "CHANGED"
		var before, after []string
		for _, line := range diffLines(rawjson.Quote(strings.Join(from, "\n")), rawjson.Quote(strings.Join(to, "\n"))) {
			if line[0] != '+' {
				before = append(before, line[1:])
			}
			if line[0] != '-' {
				after = append(after, line[1:])
			}
		}
		if !slices.Equal(before, from) || !slices.Equal(after, to) {
			t.Fatalf("%q to %q is shown as %q to %q", from, to, before, after)
		}
	})
}

func TestManyChangesComeFirstAndBriefly(t *testing.T) {
	var out strings.Builder
	cmd := new(cobra.Command)
	cmd.SetOut(&out)
	printBriefly(cmd, approval.Preview{Items: []approval.Preview{
		{Content: "Goes out", Changes: []approval.Change{{Field: "status", To: rawjson.Quote("publish")}}},
		{Kept: []approval.Field{{Name: "slug", Value: rawjson.Quote("stays")}}, Changes: []approval.Change{
			{Field: "content", From: rawjson.Quote("a\nb\nc\nold\nd\ne"), To: rawjson.Quote("a\nb\nc\nnew\nd\ne")},
		}},
	}})
	const want = `Field "content":
  @ 2 unchanged lines
   c
  -old
  +new
   d
  @ 1 unchanged line

Change 1 may publish this too.

Content, which stays as it is:
  |Goes out
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end with %q", out.String(), want)
	}
}
