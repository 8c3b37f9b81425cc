package config

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/test/testkit"
)

const (
	// webhook ends inside a webhook, on line 9, where its first key goes.
	webhook       = base + "webhooks:\n  - "
	webhookSecret = "whsec_hunter2hunter2hunter2hunter2hunt"
	signed        = "\n    secret: " + webhookSecret
)

func TestAWebhookIsSignedAndGetsTheRareEventsByDefault(t *testing.T) {
	c := mustLoad(t, webhook+"url_file: url\n    secret_file: secret", "url", "https://example.com/in?key=1\n", "secret", webhookSecret+"\r\n")
	w := c.Webhooks[0]
	testkit.Equal(t, "url", w.URL.Reveal(), "https://example.com/in?key=1")
	testkit.Equal(t, "format", w.Format, StandardFormat)
	testkit.Equal(t, "events", w.Events, []string{"held", "accepted", "rejected", "budget_exhausted", "suspended"})
	testkit.Equal(t, "key size", len(w.SigningKey()), 24)
	wantWarnings(t, c.Warnings)
}

func TestSoundWebhooksLoad(t *testing.T) {
	for _, text := range []string{
		"{url: https://hooks.slack.com/services/T/B/X, format: slack}",
		"url: http://127.0.0.1:8080/in" + signed,
		"url: http://LOCALHOST/in" + signed,
		"url: http://receiver.internal/in\n    allow_plain_http: true" + signed,
		"url: https://user:password@example.com/in\n    events: [executed, denied]" + signed,
	} {
		wantWarnings(t, mustLoad(t, webhook+text).Warnings)
	}
}

func TestAWebhookWithNoEventsIsAWarning(t *testing.T) {
	wantWarnings(t, mustLoad(t, webhook+"url: https://example.com\n    events: []"+signed).Warnings, "10 is sent nothing")
}

func TestAFaultyWebhookGivesOneErrorThatQuotesNoSecret(t *testing.T) {
	t.Setenv("UNSET", "")
	const url = "url: https://example.com/hunter2"
	for _, row := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"a URL alone", "https://example.com/hunter2", 9, "expected keys and values"},
		{"no url", "format: slack", 9, "webhooks.url: missing"},
		{"no scheme", "url: example.com/hunter2" + signed, 9, "not a web address"},
		{"unparsable", "url: https://example.com/%hunter2" + signed, 9, "not a web address"},
		{"bad port", "url: https://example.com:99999/hunter2" + signed, 9, "no valid port"},
		{"plain HTTP", "url: http://example.com/hunter2" + signed, 9, "allow_plain_http: true"},
		{"bad url in a file", "format: slack\n    url_file: junk", 10, "url_file: not a web address"},
		{"Slack without its format", "url: https://hooks.slack.com/services/hunter2", 9, `set "format: slack"`},
		{"no secret", url, 9, "webhooks.secret: missing; make one"},
		{"unset secret", url + "\n    secret: ${UNSET}", 10, "UNSET is unset"},
		{"misspelt secret key", url + "\n    secrte: hunter2", 10, `did you mean "secret"?`},
		{"no prefix", url + strings.Replace(signed, "whsec_", "", 1), 10, `not "whsec_"`},
		{"short key", url + "\n    secret: whsec_hunter22", 10, "24 to 64 bytes"},
		{"long key", url + "\n    secret: whsec_" + strings.Repeat("hunter22", 11), 10, "24 to 64 bytes"},
		{"bad secret for Slack", url + "\n    format: slack\n    secret_file: junk", 11, `secret_file: not "whsec_"`},
		{"misspelt event", url + signed + "\n    events: [held, budget-exhausted]", 11, `did you mean "budget_exhausted"?`},
		{"unknown event", url + signed + "\n    events: [all]", 11, "use one of held, accepted"},
		{"misspelt format", url + "\n    format: Slak", 10, `did you mean "slack"?`},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := Load(write(t, webhook+row.text, "junk", "hunter2"))
			got := fmt.Sprint(err)
			if !strings.Contains(got, fmt.Sprintf("gateway.yaml:%d: ", row.line)) || !strings.Contains(got, row.want) ||
				strings.Contains(got, "\n") || strings.Contains(got, "hunter2") {
				t.Errorf("got %s, want %q on line %d", got, row.want, row.line)
			}
		})
	}
}
