package ownuser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
)

const codeNoRole = "rest_user_invalid_role"

// ErrNoRole is part of the error when no role of the site is an agent's ceiling.
var ErrNoRole = errors.New("no command widens a ceiling to fit a role")

// stockRoles follows populate_roles. It is only a guess at a role that no user has, since plugins change roles.
func stockRoles() map[string][]string {
	const contributor = "read edit_posts delete_posts"
	const author = contributor + " upload_files publish_posts edit_published_posts delete_published_posts"
	return map[string][]string{
		"subscriber": {"read"}, "contributor": strings.Fields(contributor), "author": strings.Fields(author),
		"editor": strings.Fields(author + ` edit_others_posts delete_others_posts edit_private_posts delete_private_posts read_private_posts
			edit_pages delete_pages publish_pages edit_published_pages delete_published_pages edit_others_pages delete_others_pages
			edit_private_pages delete_private_pages read_private_pages manage_categories manage_links moderate_comments unfiltered_html`),
	}
}

// customRole is the role that [WPCLI] makes for an agent.
func customRole(agent string) string { return "gateway-" + agent }

// CheckCeiling fails for an agent whose ceiling no role could be.
func CheckCeiling(agent *config.Agent) error {
	switch {
	case agent.User == "":
		return fmt.Errorf("%s is a visitor: it borrows no user, and any role would widen its ceiling", agent.Name)
	case !agent.Autonomous() && agent.Grant == nil && agent.Role == "":
		return fmt.Errorf(`the ceiling of %s follows its user, %s; give it a "role" or a "grant" first`, agent.Name, agent.User)
	case len(agent.Name) > MaxAgentName:
		return fmt.Errorf("the name %s is too long for a WordPress login; use at most %d characters", agent.Name, MaxAgentName)
	}
	return nil
}

// listedCeiling is the ceiling of an agent without a role, in order.
func listedCeiling(agent *config.Agent) []string {
	granted := slices.Concat([]string{"read"}, agent.Grant, agent.GrantWithApproval)
	user := principal.WordPressUser{Capabilities: map[string]bool{}}
	for _, capability := range without(granted, agent.Deny) {
		user.Capabilities[capability] = true
	}
	return user.Held()
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(entry string) bool { return slices.Contains(others, entry) })
}

// WPCLI returns the commands, as words, that make a role of exactly the agent's ceiling. REST cannot make a role.
func WPCLI(agent *config.Agent, url string) (role string, commands [][]string, err error) {
	if err := CheckCeiling(agent); err != nil {
		return "", nil, err
	}
	role = customRole(agent.Name)
	create, verb, capabilities := []string{"wp", "role", "create", role, "Agent " + agent.Name}, "add", listedCeiling(agent)
	if agent.Role != "" {
		if len(agent.Deny) == 0 || agent.Role == role {
			return "", nil, fmt.Errorf("the ceiling of %s is the role %s already, so there is no role to make", agent.Name, agent.Role)
		}
		create, verb, capabilities = append(create, "--clone="+agent.Role), "remove", agent.Deny
	}
	// Quotes do not keep WP-CLI from taking a word for a flag.
	if i := slices.IndexFunc(capabilities, func(c string) bool { return strings.HasPrefix(c, "-") }); i >= 0 {
		return "", nil, fmt.Errorf("%q cannot be given to WP-CLI, which would read it as a flag", capabilities[i])
	}
	at := "--url=" + url // It picks the site in a network.
	commands = [][]string{append(create, at)}
	if len(capabilities) > 0 {
		commands = append(commands, slices.Concat([]string{"wp", "cap", verb, role}, capabilities, []string{at}))
	}
	return role, commands, nil
}

// WishFor picks the role that is the agent's ceiling, or says how the nearest differs. It changes nothing.
func (a *Admin) WishFor(ctx context.Context, agent *config.Agent) (Wish, error) {
	ceiling := listedCeiling(agent)
	if agent.Role != "" {
		held, err := a.heldBy(ctx, agent.Role)
		if ceiling = without(held, agent.Deny); err != nil || len(ceiling) == len(held) {
			fits := func(held []string) error { return compare(agent.Role, held, without(held, agent.Deny)).err(agent.Name) }
			return Wish{Agent: agent.Name, Role: agent.Role, Fits: fits}, err
		}
	}
	nearest, err := a.nearestRole(ctx, ceiling)
	if err != nil {
		return Wish{}, err
	}
	role := nearest.role
	switch made, err := a.hasRole(ctx, customRole(agent.Name)); {
	case err != nil:
		return Wish{}, err
	case made && (nearest.isGuess || nearest.err(agent.Name) != nil):
		role = customRole(agent.Name)
	case nearest.err(agent.Name) != nil:
		return Wish{}, nearest.err(agent.Name)
	}
	return Wish{Agent: agent.Name, Role: role, Fits: func(held []string) error { return compare(role, held, ceiling).err(agent.Name) }}, nil
}

// difference is how a role differs from a ceiling.
type difference struct {
	role           string
	extra, lacking []string
	// isGuess is set if no user has the role, so that it was taken to be as WordPress makes it.
	isGuess bool
}

func compare(role string, held, ceiling []string) difference {
	return difference{role: role, extra: without(held, ceiling), lacking: without(ceiling, held)}
}

func (d difference) err(agent string) error {
	var parts []string
	if len(d.extra) > 0 {
		parts = append(parts, "also holds "+text.Shorten(strings.Join(d.extra, ", "), 1000))
	}
	if len(d.lacking) > 0 {
		parts = append(parts, "lacks "+strings.Join(d.lacking, ", "))
	}
	if parts == nil {
		return nil
	}
	return fmt.Errorf("no role equals the ceiling of %s, and %w.\nThe nearest is %s, which %s", agent, ErrNoRole, d.role, strings.Join(parts, ", and "))
}

// nearestRole looks at the stock roles and those of the site's newest users. REST does not list roles.
func (a *Admin) nearestRole(ctx context.Context, ceiling []string) (difference, error) {
	roles, err := a.rolesOfUsers(ctx, "orderby", "id", "order", "desc")
	if err != nil {
		return difference{}, err
	}
	stock, guessed := stockRoles(), map[string]bool{}
	for _, role := range append(slices.Collect(maps.Keys(stock)), "shop_manager") {
		held := roles[role]
		if held == nil {
			if held, err = a.heldBy(ctx, role); err != nil {
				return difference{}, err
			}
		}
		if held == nil {
			held, guessed[role] = stock[role], true
		}
		roles[role] = held
	}
	var all []difference
	for role, held := range roles {
		// An administrator lacks nothing, and is no useful comparison.
		if held != nil && (!slices.Contains(held, "manage_options") || slices.Contains(ceiling, "manage_options")) {
			d := compare(role, held, ceiling)
			d.isGuess = guessed[role]
			all = append(all, d)
		}
	}
	if all == nil {
		return difference{}, errors.New("every role of the site holds manage_options")
	}
	return slices.MinFunc(all, func(a, b difference) int {
		isStock := func(d difference) int { return min(len(stock[d.role]), 1) }
		return cmp.Or(len(a.lacking)-len(b.lacking), len(a.extra)-len(b.extra), isStock(b)-isStock(a), cmp.Compare(a.role, b.role))
	}), nil
}

// heldBy returns what a role holds, or nil if no user shows that.
func (a *Admin) heldBy(ctx context.Context, role string) ([]string, error) {
	roles, err := a.rolesOfUsers(ctx, "roles", role, "per_page", "10")
	return roles[role], err
}

// rolesOfUsers reads one page of users, and learns from those that have one role and nothing beside it.
func (a *Admin) rolesOfUsers(ctx context.Context, params ...string) (map[string][]string, error) {
	call := wprest.Get(usersRoute, "context", "edit", "per_page", "100", "_fields", Fields).With(wprest.Texts(params...))
	users, err := a.call(ctx, "list the users", call)
	roles := map[string][]string{}
	for shown := range rawjson.Elements(users) {
		if u := readUser(shown); len(u.Roles) == 1 && u.Individual == nil {
			roles[u.Roles[0]] = u.Held()
		}
	}
	return roles, err
}

// hasRole asks to create the administrator once more. That cannot succeed, and WordPress checks the role before it finds the login taken.
func (a *Admin) hasRole(ctx context.Context, role string) (bool, error) {
	me, err := a.call(ctx, "read the user "+a.login, wprest.Get(usersRoute+"/me", "context", "edit", "_fields", Fields))
	if err != nil {
		return false, err
	}
	admin := readUser(me)
	_, err = a.call(ctx, "look for the role "+role, creation(admin.login, admin.email, role))
	if refused, ok := errors.AsType[refusal](err); ok {
		return strings.HasPrefix(refused.code, "existing_user_") || a.isNetwork && refused.code == "rest_invalid_param", nil
	}
	return false, err
}
