package events

import (
	"cmp"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/internal/text"
)

// payload is the body that Standard Webhooks recommends.
type payload struct {
	Type      Kind      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      details   `json:"data"`
}

type details struct {
	Site       string         `json:"site,omitempty"`
	Agent      string         `json:"agent,omitempty"`
	Summary    string         `json:"summary"`
	Reason     string         `json:"reason,omitempty"`
	RequestID  string         `json:"request_id,omitempty"`
	ApprovalID string         `json:"approval_id,omitempty"`
	Operator   string         `json:"operator,omitempty"`
	Outcome    string         `json:"outcome,omitempty"`
	URL        string         `json:"url,omitempty"`
	ReviewURL  string         `json:"review_url,omitempty"`
	Count      int            `json:"count"`
	Reasons    map[string]int `json:"reasons,omitempty"`
	Since      time.Time      `json:"since,omitzero"`
}

func standardBody(r record, link, reviewURL string) ([]byte, error) {
	return json.Marshal(payload{Type: r.Kind, Timestamp: r.At.UTC(), Data: details{
		Site: r.Site, Agent: r.Agent, RequestID: r.RequestID, ApprovalID: r.ApprovalID, Outcome: r.Outcome,
		Summary: text.Printable(r.Summary), Reason: text.Printable(r.Reason), Operator: text.Printable(r.Operator),
		URL: link, ReviewURL: reviewURL,
		Count: max(1, total(r.Counts)), Reasons: r.Counts, Since: r.Since.UTC(),
	}}, json.Deterministic(true))
}

// link is the console's page for the event, or "" when there is no console.
func (e Event) link(consoleURL string) string {
	switch {
	case consoleURL == "":
		return ""
	case e.ApprovalID != "":
		return consoleURL + "/approvals/" + url.PathEscape(e.ApprovalID)
	default:
		return consoleURL + "/agents"
	}
}

// slackBody is a message for an incoming webhook. The sentence is plain text,
// and the only markup is the gateway's own link, in a block apart from it.
func slackBody(r record, link string) ([]byte, error) {
	type object = map[string]any
	sentence := slackEscape(defang(shorten(text.Printable(cmp.Or(r.Summary, string(r.Kind))))))
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": sentence, "emoji": false}}}
	if link != "" {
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
