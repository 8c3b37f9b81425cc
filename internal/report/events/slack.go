package events

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/text"
)

// slackBody is a message for an incoming webhook. The sentence is plain text,
// and the only markup is the gateway's own link, in a block apart from it.
func slackBody(r record, consoleURL string) ([]byte, error) {
	type object = map[string]any
	sentence := slackEscape(defang(shorten(text.Printable(cmp.Or(r.Summary, string(r.Kind))))))
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": sentence, "emoji": false}}}
	if link := r.link(consoleURL); link != "" {
		markup := "<" + slackEscape(link) + "|Open the console>"
		blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "text": markup, "verbatim": true}})
	}
	return json.Marshal(object{
		"text":   sentence, // for notifications, which show no blocks
		"blocks": blocks,
		"mrkdwn": false, "parse": "none", "link_names": false, "unfurl_links": false, "unfurl_media": false,
	}, json.Deterministic(true))
}

// slackEscape covers the three characters that Slack reserves. It decodes no other entity.
func slackEscape(s string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
}

// defang brackets the punctuation of addresses and mentions, as in example[.]com,
// because Slack's apps make links of them even in plain text.
func defang(s string) string {
	var b strings.Builder
	runes := []rune(" " + s + " ")
	for i := 1; i < len(runes)-1; i++ {
		before, r, after := runes[i-1], runes[i], runes[i+1]
		inHost := r == '.' && unicode.IsLetter(after)
		endsScheme := r == ':' && (after == '/' || unicode.IsLetter(before) && !unicode.IsSpace(after))
		if inHost || endsScheme || r == '@' && !unicode.IsSpace(after) {
			b.WriteString("[" + string(r) + "]")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
