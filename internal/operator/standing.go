package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/principal"
)

// UserKind says how an agent's WordPress user compares with its ceiling.
type UserKind string

const (
	Visitor  UserKind = "visitor"
	OwnUser  UserKind = "own"
	Borrowed UserKind = "borrowed"
	// Mismatched is a user who has another role than the agent's, or more. The agent is refused every call.
	Mismatched UserKind = "mismatched"
	// Unknown is a user whom the site has not described.
	Unknown UserKind = "unknown"
)

// BorrowingCost says what an agent loses by borrowing a user.
const BorrowingCost = "With a borrowed user, a plugin's routes, abilities and fields are refused until you write a rule for each, " +
	"and shortcodes and dynamic blocks are rendered only as for a visitor."

// Standing is an agent's ceiling, and how its user compares with it.
type Standing struct {
	Kind UserKind
	// Alone and WithApproval list the ceiling. "*" stands first for one that has no allow-list. They lack what a role holds while the user is unknown.
	Alone, WithApproval []string
	Surplus             []string
	// Why is a sentence about any kind of user but a visitor or an own one.
	Why string
	// Remedy is a sentence for when "gateway agent provision" is not all that it takes.
	Remedy string
}

// StandingOf compares an agent with its user, which is nil if the site has not described it.
func StandingOf(agent *config.Agent, user *principal.WordPressUser) Standing {
	var s Standing
	ceiling, named := agent.Ceiling(), slices.Concat([]string{"read"}, agent.Grant, agent.GrantWithApproval)
	switch {
	case agent.User == "":
		s.Kind = Visitor
	case !ceiling.Restricted():
		s.Kind = OwnUser
	case user == nil:
		s.Kind, s.Why = Unknown, fmt.Sprintf("The site has not said whether %s borrows %s.", agent.Name, agent.User)
	default:
		acting := agent.PrincipalAs(*user)
		s, ceiling = compareUser(agent, user, acting), acting.Ceiling
		if agent.Role != "" {
			named = append(named, user.Held()...)
		}
	}
	if ceiling.Allows("*") { // no configuration can name it
		named[0] = "*"
	}
	for _, capability := range named {
		list := &s.Alone
		if ceiling.NeedsApproval(capability) {
			list = &s.WithApproval
		}
		if ceiling.Allows(capability) && !slices.Contains(*list, capability) {
			*list = append(*list, capability)
		}
	}
	return s
}

func compareUser(agent *config.Agent, user *principal.WordPressUser, acting principal.Principal) Standing {
	s := Standing{Kind: Borrowed, Surplus: acting.Surplus()}
	switch {
	case acting.HasOwnUser():
		s.Kind = OwnUser
	case acting.RoleMismatch() != "":
		s.Kind, s.Why = Mismatched, fmt.Sprintf("Every call of %s is refused. %s", agent.Name, acting.RoleMismatch())
	case s.Surplus == nil:
		s.Why = fmt.Sprintf("%s borrows %s, who may hold more than the ceiling: %s.", agent.Name, agent.User, user.Doubt)
	case len(s.Surplus) <= 3:
		s.Why = fmt.Sprintf("%s borrows %s, who also holds %s.", agent.Name, agent.User, strings.Join(s.Surplus, ", "))
	default:
		s.Why = fmt.Sprintf("%s borrows %s, who holds %d capabilities beyond the ceiling.", agent.Name, agent.User, len(s.Surplus))
	}
	if s.Kind == Borrowed && acting.Ceiling.Allows("*") {
		s.Remedy = `First give it a "role" or a "grant", since its ceiling follows its user.`
	}
	return s
}

// Standings compares each agent with its user as a gateway last saw it. A person gets the agents that they manage.
func (o *Operator) Standings(ctx context.Context, by Actor) (map[string]Standing, error) {
	return readChecked(ctx, o, by, "agent.list", needsControls, (*work).learnIfManages, func(w *work) (map[string]Standing, error) {
		standings := map[string]Standing{}
		for name, agent := range managed(w, w.controls.Config().Agents) {
			var user *principal.WordPressUser
			if o.runner != nil {
				user = o.runner.KnownUser(agent.Site, agent.User)
			}
			standings[name] = StandingOf(agent, user)
		}
		return standings, nil
	})
}

// AskStandings is Standings for a command, which has to ask the sites. cfg may lack credentials. A site that fails leaves its users unknown.
func (o *Operator) AskStandings(ctx context.Context, by Actor, cfg *config.Config) (map[string]Standing, error) {
	return read(ctx, o, by, "agent.list", needsSettings, func(*work) (map[string]Standing, error) {
		users := map[*config.User]func() (*principal.WordPressUser, error){}
		var asking sync.WaitGroup
		defer asking.Wait()
		for _, agent := range cfg.Agents {
			site := cfg.Sites[agent.Site]
			if user := site.Users[agent.User]; user != nil && users[user] == nil && agent.Ceiling().Restricted() {
				ask := sync.OnceValues(func() (*principal.WordPressUser, error) { return describeUser(ctx, cfg, site, user) })
				users[user] = ask
				asking.Go(func() { _, _ = ask() }) // The loop below gets the result.
			}
		}
		standings := map[string]Standing{}
		for name, agent := range cfg.Agents {
			var user *principal.WordPressUser
			var err error
			if ask := users[cfg.Sites[agent.Site].Users[agent.User]]; ask != nil {
				user, err = ask()
			}
			s := StandingOf(agent, user)
			if s.Kind == Unknown {
				s.Why = fmt.Sprintf("%s: %s.", strings.TrimSuffix(s.Why, "."), text.Shorten(err.Error(), 200))
			}
			standings[name] = s
		}
		return standings, nil
	})
}

func describeUser(ctx context.Context, cfg *config.Config, site *config.Site, user *config.User) (*principal.WordPressUser, error) {
	if user.Password.Reveal() == "" {
		return nil, errors.New("that user's password is not at hand")
	}
	wordpress, err := account.NewSite(site, cfg.Limits)
	if err != nil {
		return nil, err
	}
	defer wordpress.Close()
	described, err := wordpress.Account(user).Map(ctx)
	if err != nil {
		return nil, err
	}
	return &described.User, nil
}
