package ownuser

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// IsOwn reports whether a gateway created a user for an agent. shown has the user's Fields, and passwords lists its application passwords.
//
// The first two marks are in WordPress, so they hold on every replica, and after the agent has left the configuration.
// The others hold if the user has been edited there. A login alone is no mark, since a person's may begin with "agent-".
func IsOwn(cfg *config.Config, settings *config.Site, shown, passwords jsontext.Value) bool {
	u := readUser(shown)
	if strings.HasSuffix(strings.ToLower(u.email), emailDomain) {
		return true
	}
	if !strings.HasPrefix(u.login, "agent") {
		return false
	}
	for password := range rawjson.Elements(passwords) {
		if rawjson.String(rawjson.At(password, "name")) == site.UserAgent {
			return true
		}
	}
	if agent, ok := strings.CutPrefix(u.login, Login("")); ok && slices.Contains(u.Roles, customRole(agent)) {
		return true
	}
	r, _ := readReceipt(fileOf(cfg.State.Dir, settings.URL, "user", u.login)) // One that cannot be read shows nothing.
	return r.ID == u.ID && r.Registered == u.registered
}
