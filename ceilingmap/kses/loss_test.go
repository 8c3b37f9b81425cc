package kses

import (
	"regexp"
	"slices"
	"testing"

	"wp-agent-gateway/test/wptest"
)

// countsAsNoLoss matches what WordPress removes, and no reader would miss.
var countsAsNoLoss = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f]|\\u00[01]|\\[bf]|<>|<!---*->|</[a-zA-Z][^>]*[^a-zA-Z0-9>][^>]*>`)

func TestLossesAreWhatWordPressRemoves(t *testing.T) {
	for version, release := range map[wptest.Version]release{wptest.Latest: wp71, wptest.V68: wp68, wptest.V61: wp61} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			site := wptest.OpenVersion(t, version)
			rules, samples := rulesOf(t, site), generate(release)
			for _, text := range []string{"I </3 you >:(", "<!sic> it"} {
				samples = append(samples, &sample{Field: "pre_comment_content", Text: text, markup: text, wellFormed: true})
			}
			save(t, site, samples)
			finders := map[string]Losses{
				"content_save_pre": rules.ContentLosses, "title_save_pre": rules.TitleLosses,
				"pre_comment_content": rules.CommentLosses, "footnotes": rules.FootnoteLosses,
			}
			var kept, stripped, respelled int
			for _, s := range samples {
				found, lost := slices.Collect(finders[s.Field](s.Text)), loses(s.Text, s.saved)
				switch {
				case found == nil && lost && s.markup != "" && !countsAsNoLoss.MatchString(s.markup):
					t.Errorf("%s: no loss is found in %q\nwhich is saved as %q", s.Field, s.Text, s.saved)
				case found != nil && !lost && s.wellFormed:
					t.Errorf("%s: %q\nwould lose %s, though it is saved as %q", s.Field, s.Text, found[0].Construct, s.saved)
				case found != nil:
					stripped++
				case s.saved == s.Text:
					kept++
				default:
					respelled++
				}
			}
			if t.Logf("%d kept, %d respelled, %d stripped", kept, respelled, stripped); min(kept, respelled, stripped) < len(samples)/20 {
				t.Error("the samples are too one-sided to show anything")
			}
		})
	}
}
