package site

import (
	"slices"
	"strings"
)

// echoesCredential reports whether the reply holds the password of any of the site's users, or a secret header.
func (c *Client) echoesCredential(reply *Reply) bool {
	for _, values := range reply.Header {
		if slices.ContainsFunc(values, c.secrets.InString) {
			return true
		}
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json") {
		return c.secrets.InJSON(reply.Body)
	}
	return c.secrets.In(reply.Body)
}
