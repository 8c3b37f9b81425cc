package config

// MCPServer is one of a site's MCP Adapter servers.
type MCPServer struct {
	Route string `key:"route,required"`
}
