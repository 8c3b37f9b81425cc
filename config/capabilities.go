package config

import (
	"slices"
	"strings"
	"sync"

	"wp-agent-gateway/ceilingmap"
)

// vocabulary is the capabilities that core, a rule pack or a site's user is known to have.
type vocabulary []string

// UserWarnings returns the warnings that Load cannot give without asking the site: one
// for each grant that does nothing, because the agent's WordPress user lacks it. held
// is that user's capabilities, and known any others that the site uses, by which a
// misspelling is told from a lack.
func (c *Config) UserWarnings(site, login string, held map[string]bool, known []string) []Problem {
	r := &report{file: c.Path}
	heardOf := vocabulary(slices.Concat(coreCapabilities(), known))
	for capability := range held {
		heardOf = append(heardOf, capability)
	}
	root := c.root
	if root == nil { // a Config built in Go has no lines
		root = &place{}
	}
	for name, agent := range c.Agents {
		if agent.Site != site || agent.User != login {
			continue
		}
		for capability, at := range agent.grants(root.at("agents").at(name)) {
			switch {
			case held[capability]:
			case slices.Contains(heardOf, capability):
				warnLacking(r, at, login, capability)
			default:
				r.warn(at, "the user %q lacks %q, and the site is not known to use it; %s", login, capability,
					suggest(capability, heardOf, "check the spelling, and that its plugin is active"))
			}
		}
	}
	return inFileOrder(r.warnings)
}

func warnLacking(r *report, at *place, login, capability string) {
	r.warn(at, "the user %q lacks %q, so granting it does nothing; give it to the user in WordPress, or remove it here", login, capability)
}

var builtInCapabilities = sync.OnceValue(func() []string {
	return slices.Concat(coreCapabilities(), ceilingmap.CapabilitiesIn(ceilingmap.BuiltInPacks()))
})

// knownCapabilities needs the sites' packs to have been read.
func (c *Config) knownCapabilities() vocabulary {
	known := slices.Clone(builtInCapabilities())
	for _, site := range c.Sites {
		known = append(known, ceilingmap.CapabilitiesIn(site.Packs)...)
		for _, user := range site.Users {
			known = append(known, user.Capabilities...)
		}
	}
	slices.Sort(known)
	return slices.Compact(known)
}

func (v vocabulary) checkRule(r *report, at *place, requires, requiresAny []string) {
	v.checkAll(r, at.at("requires"), requires)
	v.checkAll(r, at.at("requires_any"), requiresAny)
	if here := at.at("requires_any"); requiresAny != nil && len(requiresAny) == 0 && !here.failed {
		r.fail(here, "names no capability, so nobody could meet it; list those of which any one will do")
	}
}

func (v vocabulary) checkAll(r *report, at *place, capabilities []string) {
	for i, capability := range capabilities {
		v.check(r, at.item(i), capability)
	}
}

// check reports whether there was nothing to say about the capability.
func (v vocabulary) check(r *report, at *place, capability string) bool {
	// A plugin's capability may hold spaces, but would not start with another.
	first, _, spaced := strings.Cut(capability, " ")
	switch primitive := primitiveFor(capability); {
	case at.failed:
	case strings.Contains(capability, "*"):
		r.fail(at, `%q: capabilities take no "*"; list each one`, capability)
	case strings.ContainsAny(capability, ",;") || spaced && slices.Contains(v, first):
		r.fail(at, "%q is several capabilities in one entry; write them as [one, two]", capability)
	case isRole(capability):
		r.warn(at, "%q is a role, not a capability; list the capabilities that you mean, such as edit_posts", capability)
	case primitive != "":
		r.warn(at, "%q is a meta capability, which WordPress turns into others before it checks; name those, such as %q", capability, primitive)
	case !slices.Contains(v, capability):
		r.warn(at, "%q is not a capability of WordPress or of a rule pack, which is fine if a plugin or theme adds it; if not, %s",
			capability, suggest(capability, v, "check the spelling"))
	default:
		return true
	}
	return false
}
