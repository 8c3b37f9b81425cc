package doctor

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
)

// checkMCPServers goes by the index alone, since asking a server would store a session on the site.
func (e *examination) checkMCPServers(m *ceilingmap.Map, index jsontext.Value) {
	var missing, unlisted []string
	for _, server := range e.site.MCPServers {
		if m.Index.Find(http.MethodPost, server.Route) == nil {
			missing = append(missing, server.Route)
		}
	}
	e.list(Finding{Level: Warning, Check: "missing_mcp_servers", Items: missing,
		Message: "the site has no route for these entries of mcp_servers",
		Remedy:  "Check their spelling, and that the MCP Adapter is active."})

	for _, route := range rawjson.Members(rawjson.At(index, "routes")) {
		if looksLikeMCPServer(route.Value) && config.MCPServerAt(e.site, route.Name) == nil {
			unlisted = append(unlisted, route.Name)
		}
	}
	e.list(Finding{Level: Note, Check: "unlisted_mcp_servers", Items: unlisted,
		Message: "these routes look like servers of the MCP Adapter, which agents cannot use until they are listed",
		Remedy:  fmt.Sprintf("For each that an agent needs, add {route: ROUTE} to sites.%s.mcp_servers.", e.site.Name)})
}

// looksLikeMCPServer follows HttpTransport::register_routes.
func looksLikeMCPServer(route jsontext.Value) bool {
	endpoints := slices.Collect(rawjson.Elements(rawjson.At(route, "endpoints")))
	return len(endpoints) == 1 && len(rawjson.Members(rawjson.At(endpoints[0], "args"))) == 0 &&
		slices.Equal(rawjson.Strings(rawjson.At(endpoints[0], "methods")), []string{http.MethodPost, http.MethodGet, http.MethodDelete})
}

// withoutMCPServers leaves out the routes whose messages are judged, and which so need no rule.
func (e *examination) withoutMCPServers(handlers []handler) []handler {
	return slices.DeleteFunc(slices.Clone(handlers), func(h handler) bool { return config.MCPServerAt(e.site, h.example) != nil })
}
