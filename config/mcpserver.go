package config

import (
	"regexp"
	"strings"
)

// MCPServer is one of a site's MCP Adapter servers.
type MCPServer struct {
	// Route starts with a slash, and does not end with one.
	Route string `key:"route,required"`
	// Tools, Prompts and Resources give the ability behind a name or a URI.
	Tools     map[string]string `key:"tools"`
	Prompts   map[string]string `key:"prompts"`
	Resources map[string]string `key:"resources"`
}

// DefaultMCPRoute is that of the server which the MCP Adapter makes by itself.
const DefaultMCPRoute = "/mcp/mcp-adapter-default-server"

var defaultMCPServer = MCPServer{Route: DefaultMCPRoute}

// MCPServerAt returns the site's server at a route, or nil. Like WordPress, it ignores case.
func MCPServerAt(site *Site, route string) *MCPServer {
	route = strings.Trim(route, "/")
	for i := range site.MCPServers {
		if strings.EqualFold(route, site.MCPServers[i].Route[1:]) {
			return &site.MCPServers[i]
		}
	}
	if strings.EqualFold(route, DefaultMCPRoute[1:]) {
		return &defaultMCPServer
	}
	return nil
}

var (
	serverRoute = regexp.MustCompile(`^(/[\w~-][\w.~-]*){2,}$`)
	coreRoute   = regexp.MustCompile(`^/(wp|wp-abilities|batch)/v\d+(/|$)`)
)

func (s *Site) checkMCPServers(r *report, at *place) {
	seen := map[string]bool{}
	for i := range s.MCPServers {
		server, here := &s.MCPServers[i], at.item(i)
		server.Route = "/" + strings.Trim(server.Route, "/")
		switch route := strings.ToLower(server.Route); {
		case !serverRoute.MatchString(route) || strings.HasPrefix(route, "/wp-json/"):
			r.fail(here.at("route"), `not a server's route; write its namespace and route, such as /acme/v1/tools, without /wp-json or "*"`)
		case coreRoute.MatchString(route):
			r.fail(here.at("route"), "%s is WordPress's own; write the route of one of the MCP Adapter's servers", server.Route)
		case seen[route]:
			r.fail(here.at("route"), "%s is listed already; keep one of the two", server.Route)
		default:
			seen[route] = true
		}
		for key, abilities := range map[string]map[string]string{"tools": server.Tools, "prompts": server.Prompts, "resources": server.Resources} {
			for name, ability := range abilities {
				if !abilityName.MatchString(ability) || strings.Contains(ability, "*") {
					r.fail(here.at(key).at(name), `%q is not one ability; write namespace/name in a-z, 0-9 and "-"`, ability)
				}
			}
		}
	}
}
