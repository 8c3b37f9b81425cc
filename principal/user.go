package principal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// WordPressUser is what a site has said of the user that a principal acts as.
type WordPressUser struct {
	// ID is 0 for a visitor.
	ID int64
	// Capabilities is the user's map of capabilities, which also has level_N and the names of its roles.
	Capabilities map[string]bool
	// Roles is nil if the site does not show them.
	Roles []string
	// Individual holds the capabilities that were given to the user itself, beside its roles.
	Individual []string
	// Implied holds the capabilities that its map lacks, and that a plugin is known to give its roles through a filter.
	Implied []string
	// Doubt says why the user may hold more than its map shows, or is "".
	Doubt string
}

var level = regexp.MustCompile(`^level_\d+$`)

// Held returns the user's capabilities in order, without level_N and the names of its roles.
func (u WordPressUser) Held() []string {
	var held []string
	for capability, has := range u.Capabilities {
		if has && !level.MatchString(capability) && !slices.Contains(u.Roles, capability) {
			held = append(held, capability)
		}
	}
	slices.Sort(held)
	return held
}

// differsFromRole says why the user's capabilities are not just those of the role, or "".
func (u WordPressUser) differsFromRole(role string) string {
	switch {
	case u.Roles == nil:
		return "the site does not show the roles of its WordPress user"
	case len(u.Roles) == 0:
		return "its WordPress user has no role"
	case !slices.Equal(u.Roles, []string{role}):
		return fmt.Sprintf("its WordPress user is %.200q", strings.Join(u.Roles, " and "))
	case len(u.Individual) > 0:
		return fmt.Sprintf("its WordPress user has been given %.80q beside that role", u.Individual[0])
	}
	return ""
}
