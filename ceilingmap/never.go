package ceilingmap

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

const (
	neverPasswords = "Application passwords can never be read or changed through the gateway."
	neverAccount   = "The password, e-mail address and roles of the agent's own WordPress user can never be changed through the gateway."
	neverAdapter   = "The MCP Adapter's own abilities reach all the others, so they can never be run as abilities. Name the one that you mean."
)

var (
	passwordRoutes = regexp.MustCompile(`(?i)^/wp/v2/users/[^/]*/application-passwords`)
	adapterRoutes  = regexp.MustCompile(`(?i)^` + AbilitiesRoute + `/mcp-adapter/[^/]*/run$`)
	// Roles are stored as user meta, which a plugin's meta_data can write.
	accountFields = []string{"password", "email", "roles", "role", "meta_data"}
)

// never says why a call is on the never-list, or "". WordPress asks no
// capability for these, and each would outlive any ceiling. It reads the route
// itself, so that it holds even where a site hides routes from its index.
func (m *Map) never(call *wprest.Call) string {
	if passwordRoutes.MatchString(call.Route) {
		return neverPasswords
	}
	if adapterRoutes.MatchString(call.Route) {
		return neverAdapter
	}
	if !call.Reads() && strings.HasPrefix(strings.ToLower(call.Route), usersPath+"/") && m.changesOwnAccount(call) {
		return neverAccount
	}
	return ""
}

// neverAsRoute says why a call to an MCP server is never allowed as a call to a route, or "" for any other call.
// The route says nothing of what the message would run.
func (m *Map) neverAsRoute(call *wprest.Call) string {
	route := strings.Trim(call.Route, "/")
	for _, server := range m.rules.settings.MCPServers {
		if strings.EqualFold(route, strings.TrimPrefix(server, "/")) {
			return server + " is an MCP server, and each message to it needs a request of its own."
		}
	}
	return ""
}

// changesOwnAccount looks at the user that the route or an id parameter names,
// and at those in the lists of a plugin's own batch.
func (m *Map) changesOwnAccount(call *wprest.Call) bool {
	last := call.Route[strings.LastIndexByte(call.Route, '/')+1:]
	namesSelf := strings.EqualFold(last, "me") || strings.TrimLeft(last, "0") == strconv.FormatInt(m.UserID, 10)
	if slices.ContainsFunc(accountFields, call.Params.Has) && (namesSelf || m.mayBeSelf(call.Params["id"])) {
		return true
	}
	for _, value := range call.Params {
		for _, item := range valuesAt(value, []string{"*"}) {
			fields := rawjson.Members(item)
			if m.mayBeSelf(fields.Get("id")) && slices.ContainsFunc(accountFields, func(name string) bool { return fields.Get(name) != nil }) {
				return true
			}
		}
	}
	return false
}

// mayBeSelf is false only for an absent id, or a plain one of somebody else.
func (m *Map) mayBeSelf(id jsontext.Value) bool {
	n, ok := wprest.Params{"id": id}.Int("id")
	return id != nil && (!ok || n == m.UserID)
}
