package events

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/config"
	"wp-agent-gateway/test/testkit"
)

func TestSlackGetsTheSentenceAsPlainTextAndALinkToTheConsole(t *testing.T) {
	rc := newReceiver(t)
	webhook := rc.wanting(Held)
	webhook.Format, webhook.Secret = config.SlackFormat, config.Secret{}
	r := newRig(t, webhook)
	o := r.open()
	o.Emit(Event{Kind: Held, Summary: "Publish *this*.", ApprovalID: "a1"})
	r.step(o)
	testkit.Equal(t, "body", string(rc.got()[0].body), `{"blocks":[`+
		`{"text":{"emoji":false,"text":"Publish *this*.","type":"plain_text"},"type":"section"},`+
		`{"text":{"text":"<https://console.example/approvals/a1|Open the console>","type":"mrkdwn","verbatim":true},"type":"section"}],`+
		`"link_names":false,"mrkdwn":false,"parse":"none","text":"Publish *this*.","unfurl_links":false,"unfurl_media":false}`)
	testkit.Equal(t, "signature", rc.got()[0].header.Get("webhook-signature"), "")
}

func TestAnAgentsTextStaysTextInSlack(t *testing.T) {
	for summary, want := range map[string]string{
		"<!channel> <@U123> <#C123>":          "&lt;!channel&gt; &lt;[@]U123&gt; &lt;#C123&gt;",
		"<https://evil.example|Accept>":       "&lt;https[:]//evil[.]example|Accept&gt;",
		"www.evil.example or пример.рф":       "www[.]evil[.]example or пример[.]рф",
		"@here, a@b.example, tel:5550100":     "[@]here, a[@]b[.]example, tel[:]5550100",
		"&lt;!here&gt;":                       "&amp;lt;!here&amp;gt;",
		"a\u202eb\u2066c\n>quote\x1b[2J":      `a\u202eb\u2066c\n&gt;quote\x1b[2J`,
		"Post #4: café, 日本語, 7.1 @ 10:30. Ok": "Post #4: café, 日本語, 7.1 @ 10:30. Ok",
		"":                            "held",
		strings.Repeat("&", 5000):     strings.Repeat("&amp;", 500) + "…",
		strings.Repeat("\u202e", 500): strings.Repeat(`\u202e`, 83) + `\u…`,
	} {
		body, err := slackBody(record{Event: Event{Kind: Held, Summary: summary}}, "")
		testkit.Must(t, err)
		var message struct {
			Text   string
			Blocks []struct{ Text struct{ Text string } }
		}
		testkit.Must(t, json.Unmarshal(body, &message, json.MatchCaseInsensitiveNames(true)))
		testkit.Equal(t, "notification", message.Text, want)
		testkit.Equal(t, "block", message.Blocks[0].Text.Text, want)
	}
}
