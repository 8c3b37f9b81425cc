package config

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// Webhook is a receiver of events.
type Webhook struct {
	// URL is a secret, because whoever knows a Slack webhook's can post with it.
	URL            Secret `key:"url,required"`
	AllowPlainHTTP bool   `key:"allow_plain_http"`
	// Secret is "whsec_" and a key in base64. Only the Slack format may have none.
	Secret Secret        `key:"secret"`
	Events []string      `key:"events" default:"held,accepted,rejected,budget_exhausted,suspended"`
	Format WebhookFormat `key:"format" default:"standard"`
}

// WebhookFormat says what a webhook is sent.
type WebhookFormat string

// The formats that a webhook can have.
const (
	StandardFormat WebhookFormat = "standard"
	SlackFormat    WebhookFormat = "slack"
)

var webhookEvents = []string{"held", "accepted", "rejected", "executed", "denied", "budget_exhausted", "suspended"}

// SigningKey returns the HMAC key in Secret, with which a receiver verifies deliveries, or nil when it holds none.
func (w *Webhook) SigningKey() []byte {
	encoded, prefixed := strings.CutPrefix(w.Secret.Reveal(), "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	// The sizes are those of Standard Webhooks.
	if !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		return nil
	}
	return key
}

func (w *Webhook) check(r *report, at *place) {
	if at.failed {
		return
	}
	checkChoice(r, at.at("format"), w.Format, []WebhookFormat{StandardFormat, SlackFormat})
	for i, kind := range w.Events {
		checkChoice(r, at.at("events").item(i), kind, webhookEvents)
	}
	if len(w.Events) == 0 && !at.at("events").failed {
		r.warn(at.at("events"), "is empty, so this webhook is sent nothing; list some events, or remove the key")
	}
	if w.URL.Reveal() != "" {
		w.checkURL(r, secretPlace(at, "url"))
	}
	const makeOne = `make one with "echo whsec_$(openssl rand -base64 32)"`
	switch here := secretPlace(at, "secret"); {
	case w.Secret.Reveal() != "" && w.SigningKey() == nil:
		r.fail(here, `not "whsec_" followed by 24 to 64 bytes in base64; %s`, makeOne)
	case !here.written && w.Format == StandardFormat && !at.holdsFailure():
		r.fail(here, `missing; %s and add "secret: ${NAME}" or secret_file, or set "format: slack"`, makeOne)
	}
}

// checkURL quotes neither the URL nor the parser's error.
func (w *Webhook) checkURL(r *report, at *place) {
	switch u, err := url.Parse(w.URL.Reveal()); {
	case err != nil || !isWebAddress(u, w.URL.Reveal()):
		r.fail(at, "not a web address; write one like https://example.com/hook")
	case !validPort(u):
		r.fail(at, "has no valid port after the colon; write one from 1 to 65535, or none")
	case isExposed(u) && !w.AllowPlainHTTP:
		r.fail(at, `plain HTTP would send events unencrypted; use https://, or set "allow_plain_http: true" on a network that you trust`)
	case strings.EqualFold(u.Hostname(), "hooks.slack.com") && w.Format == StandardFormat:
		r.fail(at, `is Slack's, which takes only its own format; set "format: slack"`)
	}
}
