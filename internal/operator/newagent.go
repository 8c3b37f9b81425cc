package operator

import (
	"context"
	"fmt"
	"slices"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/configfile"
	"wp-agent-gateway/internal/operator/ownuser"
	"wp-agent-gateway/internal/operator/recipe"
	"wp-agent-gateway/internal/text/nearest"
)

// NewAgent describes an agent whose ceiling is a role.
type NewAgent struct {
	Name, Site, Role    string
	WithApproval, Allow []string
	// Connect lets people connect an assistant as the agent, and so also lets them sign in.
	Connect bool
	// recipe is YAML with more of its keys.
	recipe string
}

// Following returns the agent with a recipe's settings, to which its own approvals and tools are added.
func (n NewAgent) Following(name string) (NewAgent, error) {
	r, err := recipe.Named(name)
	join := func(base, more []string) []string {
		return append(base, slices.DeleteFunc(slices.Clone(more), func(name string) bool { return slices.Contains(base, name) })...)
	}
	n.Role, n.WithApproval, n.Allow, n.recipe = r.Role, join(r.WithApproval, n.WithApproval), join(r.Tools.Allow, n.Allow), r.YAML
	return n, err
}

func (n NewAgent) is(a *config.Agent) bool {
	return a.Site == n.Site && a.Role == n.Role && slices.Equal(a.GrantWithApproval, n.WithApproval) && slices.Equal(a.Tools.Allow, n.Allow) &&
		(n.recipe == "" || len(a.Policies) > 0)
}

// fits refuses an approval that would gate nothing: with a misspelt name, the real capability would be free.
func (n NewAgent) fits(held []string) error {
	for _, capability := range n.WithApproval {
		if !slices.Contains(held, capability) {
			return fmt.Errorf("the role %s does not hold %q, so that cannot wait for approval; %s", n.Role, capability, suggestCapability(capability, held))
		}
	}
	return nil
}

// AddAgent makes a WordPress user for a new agent, and adds both to the file. For an agent that it has added, it makes whatever is missing.
func (o *Operator) AddAgent(ctx context.Context, by Actor, n NewAgent, admin Admin) (placed *Placed, err error) {
	err = o.setUp(ctx, by, "agent.add", func(s *setup) error {
		site, err := pickSite(s.cfg, n.Site)
		if err != nil {
			return err
		}
		n.Site = site.Name
		if len(n.Name) > ownuser.MaxAgentName {
			return fmt.Errorf("the name is too long for a WordPress login; use at most %d characters", ownuser.MaxAgentName)
		}
		taken := fmt.Errorf("%s has another agent named %s; edit it there, or choose another name", s.path, n.Name)
		old := s.cfg.Agents[n.Name]
		if old != nil && !n.is(old) {
			return taken
		}
		placed, err = s.place(ctx, placement{
			agent: n.Name, site: site,
			wish: func(wordpress *ownuser.Admin) (ownuser.Wish, error) {
				if old != nil && old.User != wordpress.Login(n.Name) {
					return ownuser.Wish{}, taken
				}
				return ownuser.Wish{Agent: n.Name, Role: n.Role, Fits: n.fits}, nil
			},
			edit: func(e *configfile.Edit, _ string) {
				if old == nil {
					n.write(e)
				}
				if n.Connect {
					allowConnecting(e, n.Name, n.Site)
				}
			},
		}, admin)
		return err
	})
	return placed, err
}

func (n NewAgent) write(e *configfile.Edit) {
	e.Set(configfile.Text(n.Site), "agents", n.Name, "site")
	e.Set(configfile.Text(n.Role), "agents", n.Name, "role")
	if n.recipe != "" {
		for pair := range slices.Chunk(configfile.Literal(n.recipe).Content, 2) {
			e.Set(pair[1], "agents", n.Name, pair[0].Value)
		}
	}
	if len(n.WithApproval) > 0 {
		e.Set(configfile.List(n.WithApproval), "agents", n.Name, "grant_with_approval")
	}
	if len(n.Allow) > 0 {
		e.Set(configfile.List(n.Allow), "agents", n.Name, "tools", "allow")
	}
	giveBudget(e, n.Name)
}

func suggestCapability(typed string, held []string) string {
	if name, ok := nearest.Name(typed, held); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "leave it out, or name a role that holds it"
}
