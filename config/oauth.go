package config

import (
	"net/url"
	"strings"
)

// Connects reports whether some agent has Connect, and so whether there is an authorization server.
func (c *Config) Connects() bool { return c.connects }

func (c *Config) checkOAuth(r *report) {
	for _, agent := range c.Agents {
		c.connects = c.connects || agent != nil && agent.Connect
	}
	for i, origin := range c.MCPOrigins {
		u, err := url.Parse(strings.ToLower(strings.TrimSuffix(origin, "/")))
		if err != nil || u.Hostname() == "" || strings.Contains(u.Host, "*") || u.String() != u.Scheme+"://"+u.Host {
			r.fail(c.root.at("mcp_origins").item(i), `not an origin; write a scheme, a host and perhaps a port, like "http://localhost:6274"`)
			continue
		}
		// A browser leaves out the port that the scheme implies.
		c.MCPOrigins[i] = strings.TrimSuffix(u.String(), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
}
