package secrets

import (
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"

	"wp-agent-gateway/config"
)

// passwordLetters is how much of an application password's 24 letters counts as the password,
// so that a message which cuts it short does not hide it.
const passwordLetters = 16

// OfSite returns the secrets that a site is sent: its users' passwords and its secret headers.
func OfSite(site *config.Site) *Set { return New(sentTo(site)...) }

// Of returns every secret of a configuration.
func Of(cfg *config.Config) *Set {
	values := []string{cfg.State.Secret.Reveal(), passwordIn(cfg.State.Postgres.Reveal())}
	for _, site := range cfg.Sites {
		values = append(values, sentTo(site)...)
	}
	for _, webhook := range cfg.Webhooks {
		address := webhook.URL.Reveal()
		values = append(values, strings.TrimPrefix(webhook.Secret.Reveal(), "whsec_"), passwordIn(address))
		// An address without a path of some length is one that a post may well link to.
		if u, err := url.Parse(address); err == nil && len(u.RequestURI()) >= shortest {
			values = append(values, u.Host+u.RequestURI())
		}
	}
	return New(values...)
}

// OfUsers returns the users' passwords.
func OfUsers(users []*config.User) *Set { return New(passwordsOf(users)...) }

func passwordsOf(users []*config.User) (values []string) {
	for _, user := range users {
		password := user.Password.Reveal()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Login + ":" + password))
		if letters := lettersOf(password); len(letters) > passwordLetters {
			password = string(letters[:passwordLetters])
		}
		values = append(values, password, basic)
	}
	return values
}

func sentTo(site *config.Site) []string {
	values := passwordsOf(slices.Collect(maps.Values(site.Users)))
	for _, header := range site.Headers {
		if !header.Public {
			values = append(values, header.Value.Reveal())
		}
	}
	return values
}

func passwordIn(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if password, ok := u.User.Password(); ok {
		return password
	}
	return u.Query().Get("password")
}
