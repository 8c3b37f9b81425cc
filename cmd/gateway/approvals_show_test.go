package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/approval"
	"wp-agent-gateway/internal/rawjson"
)

func TestEachLineOfAKeptFieldIsMarked(t *testing.T) {
	var out strings.Builder
	cmd := new(cobra.Command)
	cmd.SetOut(&out)
	printPreview(cmd, approval.Preview{Kept: []approval.Field{{Name: "excerpt", Value: rawjson.Quote("Short\nUndo: fine\x1b")}}})
	const want = `Fields that stay as they are:
  "excerpt"          |Short
  "excerpt"          |Undo: fine\x1b
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end with %q", out.String(), want)
	}
}
