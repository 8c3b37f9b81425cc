package account

import (
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
)

// settings hands a site's configuration to ceilingmap, which knows nothing of files.
func settings(site *config.Site) ceilingmap.Settings {
	own := ceilingmap.Pack{
		Name:      "configuration",
		Abilities: map[string]ceilingmap.AbilityRule{},
		Meta:      map[string]ceilingmap.MetaRule{},
		Fields:    map[string]ceilingmap.FieldRule{},
	}
	for _, rule := range site.Routes {
		own.Routes = append(own.Routes, ceilingmap.RouteRule{
			Match: rule.Match, Requires: rule.Requires, RequiresAny: rule.RequiresAny, Write: rule.Write, Dangerous: rule.Dangerous, Markup: rule.Markup,
		})
	}
	for name, rule := range site.Abilities {
		own.Abilities[name] = ceilingmap.AbilityRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny, Write: rule.Write, Dangerous: rule.Dangerous, Markup: rule.Markup}
	}
	for key, rule := range site.Meta {
		own.Meta[key] = ceilingmap.MetaRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny}
	}
	for name, rule := range site.Fields {
		own.Fields[name] = ceilingmap.FieldRule{Requires: rule.Requires, RequiresAny: rule.RequiresAny, Markup: rule.Markup}
	}
	var servers []string
	for _, server := range site.MCPServers {
		servers = append(servers, server.Route)
	}
	servers = append(servers, config.DefaultMCPRoute)
	return ceilingmap.Settings{MCPServers: servers, Own: own, Packs: site.Packs, WriteCategories: site.WriteCategories, PrivacyPage: site.PrivacyPage}
}
