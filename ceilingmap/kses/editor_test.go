package kses

import (
	_ "embed"
	"net/url"
	"slices"
	"strings"
	"testing"

	"wp-agent-gateway/test/wptest"
)

// editorBlocks are written after the save functions of core's blocks and formats.
//
//go:embed testdata/blocks.html
var editorBlocks string

func testEditor(t *testing.T, site *wptest.Site, rules *Rules) {
	address, err := url.Parse(site.URL)
	if err != nil {
		t.Fatal(err)
	}
	rules = rules.WithUploadHost(address.Host)
	var samples []*sample
	for block := range strings.SplitSeq(strings.ReplaceAll(editorBlocks, "SITE", address.Host), "\n\n") {
		samples = append(samples, &sample{Field: "content_save_pre", Text: block})
	}
	save(t, site, samples)
	for _, s := range samples {
		found, losses, lost := rules.Content(s.Text), slices.Collect(rules.ContentLosses(s.Text)), loses(s.Text, s.saved)
		// 6.1 strips a property that came later, and then the gateway must say so.
		if isLater := rules.release == wp61 && strings.Contains(s.Text, "aspect-ratio:"); lost != isLater || (found != "") != lost || (losses != nil) != lost {
			t.Errorf("%s\nis saved as %s\nand we found %q and the losses %v", s.Text, s.saved, found, losses)
		}
	}
}
