package site

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"wp-agent-gateway/config"
)

func basicPair(user *config.User) string {
	return base64.StdEncoding.EncodeToString([]byte(user.Login + ":" + user.Password.Reveal()))
}

// secretsOf returns what no reply to the user may hold. The user is nil for a visitor.
func (s *Site) secretsOf(user *config.User) [][]byte {
	secrets := s.transport.secrets()
	if user != nil {
		password, basic := user.Password.Reveal(), basicPair(user)
		// JSON may escape a slash, so the part of the encoded pair before one must do.
		encoded, _, _ := strings.Cut(basic[len(user.Login)*4/3:], "/")
		for _, secret := range []string{password, strings.ReplaceAll(password, " ", ""), basic, encoded} {
			if len(secret) >= shortestSecret {
				secrets = append(secrets, []byte(secret))
			}
		}
	}
	return withoutImplied(secrets)
}

// withoutImplied spares each reply the search for a secret that holds another.
func withoutImplied(secrets [][]byte) (needed [][]byte) {
	slices.SortFunc(secrets, func(a, b []byte) int { return len(a) - len(b) })
	for _, secret := range secrets {
		if !slices.ContainsFunc(needed, func(shorter []byte) bool { return bytes.Contains(secret, shorter) }) {
			needed = append(needed, secret)
		}
	}
	return needed
}

// shortestSecret keeps a reply from being refused for holding a common word.
const shortestSecret = 12

// secrets returns the headers' values that no reply may hold, as they are and as PHP writes them in JSON.
func (t *transport) secrets() (secrets [][]byte) {
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `/`, `\/`)
	for _, header := range t.headers {
		if value := header.Value.Reveal(); !header.Public && len(value) >= shortestSecret {
			secrets = append(secrets, []byte(value), []byte(inJSON.Replace(value)))
		}
	}
	return secrets
}

// HoldsCredential reports whether the text has the user's password or a secret header in it, as it is or as it is sent.
func (c *Client) HoldsCredential(text []byte) bool {
	return slices.ContainsFunc(c.secrets, func(secret []byte) bool { return bytes.Contains(text, secret) })
}

func (c *Client) echoesCredential(reply *Reply) bool {
	for _, values := range reply.Header {
		if slices.ContainsFunc(values, func(value string) bool { return len(value) >= shortestSecret && c.HoldsCredential([]byte(value)) }) {
			return true
		}
	}
	return c.HoldsCredential(reply.Body)
}
