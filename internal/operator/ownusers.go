package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/configfile"
	"wp-agent-gateway/internal/operator/ownuser"
	"wp-agent-gateway/internal/text/nearest"
	"wp-agent-gateway/principal"
)

// Placed is an agent that has been given a user of its own.
type Placed struct {
	// Config has the new settings, of which Agent is a part.
	Config *config.Config
	Agent  *config.Agent
	User   principal.WordPressUser
	// PasswordFile is as the configuration names it.
	PasswordFile string
	// Changed is false if the file had all of it already.
	Changed bool
	// Warnings are those about the agent.
	Warnings []string
}

// placement is what AddAgent and ProvisionAgent do differently.
type placement struct {
	agent string
	site  *config.Site
	wish  func(*ownuser.Admin) (ownuser.Wish, error)
	// edit writes the agent's other keys. role is "" in the trial that comes before the site is asked.
	edit func(e *configfile.Edit, role string)
}

// place makes an agent's user, and then writes both into the file.
func (s *setup) place(ctx context.Context, p placement, admin Admin) (*Placed, error) {
	edit := func(login, passwordFile, role string) *configfile.Edit {
		e := configfile.Open(s.path)
		if _, listed := e.Get("sites", p.site.Name, "users", login); !listed {
			e.Set(configfile.Text(passwordFile), "sites", p.site.Name, "users", login, "password_file")
		}
		e.Set(configfile.Text(login), "agents", p.agent, "user")
		p.edit(e, role)
		return e
	}
	if _, err := edit(ownuser.Login(p.agent), "not-made-yet", "").Check(); err != nil {
		return nil, err
	}
	wordpress, err := s.signIn(ctx, p.site, admin)
	if err != nil {
		return nil, err
	}
	defer wordpress.Close()
	login, passwordFile := wordpress.Login(p.agent), s.fromConfig(wordpress.PasswordFile(p.agent))
	// A new password would end the one that is kept elsewhere.
	if named, _ := configfile.Open(s.path).Get("sites", p.site.Name, "users", login, "password_file"); p.site.Users[login] != nil && named != passwordFile {
		return nil, fmt.Errorf("%s has the user %s already, with a password that this command did not make, so it was left alone", s.path, login)
	}
	wish, err := p.wish(wordpress)
	if err != nil {
		return nil, err
	}
	for name, other := range s.cfg.Agents {
		wish.Shared = wish.Shared || name != p.agent && other.User == login && s.cfg.Sites[other.Site].URL == p.site.URL
	}
	user, err := ensureUser(ctx, wordpress, wish)
	if err != nil {
		return nil, err
	}
	e := edit(login, passwordFile, wish.Role)
	cfg, err := e.Apply(func() error {
		if s.cfg.Agents[p.agent] == nil {
			if err := s.endEarlierTokens(ctx, p.agent); err != nil {
				return err
			}
		}
		return s.recordFirst(agentRecord(p.agent, p.site.Name, fmt.Sprintf("It acts as %s, who has the role %s.", login, wish.Role)))
	})
	if err != nil {
		return nil, err
	}
	placed := &Placed{Config: cfg, Agent: cfg.Agents[p.agent], User: user, PasswordFile: passwordFile, Changed: e.Changes()}
	for _, warning := range cfg.Warnings {
		if strings.HasPrefix(warning.Message, "agents."+p.agent+".tools") {
			placed.Warnings = append(placed.Warnings, warning.Message)
		}
	}
	return placed, nil
}

// ensureUser also fails if the site has given the user more than the role, as a plugin may do to each new one.
func ensureUser(ctx context.Context, wordpress *ownuser.Admin, wish ownuser.Wish) (principal.WordPressUser, error) {
	user, err := wordpress.Ensure(ctx, wish)
	if err != nil {
		return user, err
	}
	if why := principal.New(wish.Agent, principal.AgentToken, user.ID, principal.Grants{Role: wish.Role}).As(user).RoleMismatch(); why != "" {
		return user, fmt.Errorf("%s cannot act as %s yet. %s\nCorrect that user in WordPress, and run the command again", wish.Agent, wordpress.Login(wish.Agent), why)
	}
	return user, nil
}

// endEarlierTokens keeps the tokens of a removed agent from working for a new one of that name.
func (s *setup) endEarlierTokens(ctx context.Context, agent string) error {
	tokens, err := s.store.RevokeAgentTokens(ctx, agent, time.Now())
	for _, revoked := range s.revocationsOf(tokens...) {
		s.recordAfter(revoked.record())
	}
	return err
}

// giveBudget leaves an agent's own budgets alone, even an empty list. Every user can write something, if only a comment.
func giveBudget(e *configfile.Edit, agent string) {
	if _, has := e.Get("agents", agent, "budgets"); !has {
		e.Set(configfile.Literal("- {limit: 50, per: 24h} # writes of any kind"), "agents", agent, "budgets")
	}
}

// ProvisionAgent gives an agent a user whose role is its ceiling. The ceiling stays as it is. If no role fits, the error is an [ErrNoRole].
func (o *Operator) ProvisionAgent(ctx context.Context, by Actor, name string, admin Admin) (placed *Placed, err error) {
	err = o.setUp(ctx, by, "agent.provision", func(s *setup) error {
		agent, err := FindAgent(s.cfg, name)
		if err == nil {
			err = ownuser.CheckCeiling(agent)
		}
		if err != nil {
			return err
		}
		placed, err = s.place(ctx, placement{
			agent: name, site: s.cfg.Sites[agent.Site],
			wish: func(wordpress *ownuser.Admin) (ownuser.Wish, error) { return wordpress.WishFor(ctx, agent) },
			edit: func(e *configfile.Edit, role string) {
				// A role less what the agent is denied has become a role of its own.
				if agent.Role != "" && role != "" {
					e.Set(configfile.Text(role), "agents", name, "role")
				}
				giveBudget(e, name)
			},
		}, admin)
		return err
	})
	return placed, err
}

// ErrNoRole is part of the error when no role of the site is an agent's ceiling.
var ErrNoRole = ownuser.ErrNoRole

// RoleCommands returns the WP-CLI commands, as words, that make a role of exactly an agent's ceiling.
func (o *Operator) RoleCommands(ctx context.Context, by Actor, name string) (role string, commands [][]string, err error) {
	commands, err = read(ctx, o, by, "agent.provision", needsSettings, func(*work) (commands [][]string, err error) {
		cfg, err := config.LoadWithoutCredentials(o.configPath)
		if err != nil {
			return nil, err
		}
		agent, err := FindAgent(cfg, name)
		if err == nil {
			role, commands, err = ownuser.WPCLI(agent, cfg.Sites[agent.Site].URL)
		}
		return commands, err
	})
	return role, commands, err
}

// pickSite returns the named site, or the only one.
func pickSite(cfg *config.Config, name string) (*config.Site, error) {
	names := slices.Sorted(maps.Keys(cfg.Sites))
	switch {
	case name == "" && len(names) == 1:
		return cfg.Sites[names[0]], nil
	case name == "":
		return nil, fmt.Errorf("%s has several sites; name one with --site: %s", cfg.Path, strings.Join(names, ", "))
	case cfg.Sites[name] == nil:
		return nil, fmt.Errorf("%s has no site named %q; %s", cfg.Path, name, nearest.Remedy(name, names))
	}
	return cfg.Sites[name], nil
}
