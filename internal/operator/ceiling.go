package operator

import (
	"slices"

	"wp-agent-gateway/config"
)

// ListCeiling lists the capabilities that the agent may use alone, and those that
// need approval. "*" stands first for a ceiling that has no allow-list.
func ListCeiling(agent *config.Agent) (alone, withApproval []string) {
	ceiling := agent.Ceiling()
	base := "read"
	if ceiling.Allows("*") { // no configuration can name it
		base = "*"
	}
	for _, capability := range slices.Concat([]string{base}, agent.Grant, agent.GrantWithApproval) {
		list := &alone
		if ceiling.NeedsApproval(capability) {
			list = &withApproval
		}
		if ceiling.Allows(capability) && !slices.Contains(*list, capability) {
			*list = append(*list, capability)
		}
	}
	return alone, withApproval
}
