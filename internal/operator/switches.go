package operator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/configfile"
)

// SetConnect says whether people may connect an assistant as the agent. They must sign in to do so, so
// turning it on turns the site's sign_in on too. It returns the new settings.
func (o *Operator) SetConnect(ctx context.Context, by Actor, name string, on bool) (cfg *config.Config, err error) {
	err = o.setUp(ctx, by, "agent.set", func(s *setup) error {
		agent, err := FindAgent(s.cfg, name)
		if err != nil {
			return err
		}
		e, detail := configfile.Open(s.path), "connect is false."
		if on {
			allowConnecting(e, name, agent.Site)
			detail = "connect is true, and so is the site's sign_in."
		} else if agent.Connect {
			e.Set(configfile.Literal("false"), "agents", name, "connect")
		}
		cfg, err = e.Apply(func() error { return s.recordFirst(agentRecord(name, agent.Site, detail)) })
		return err
	})
	return cfg, err
}

func allowConnecting(e *configfile.Edit, agent, site string) {
	e.Set(configfile.Literal("true"), "sites", site, "sign_in")
	e.Set(configfile.Literal("true"), "agents", agent, "connect")
}

// SetSignIn says whether the site's WordPress users may sign in. It returns the new settings.
func (o *Operator) SetSignIn(ctx context.Context, by Actor, name string, on bool) (cfg *config.Config, err error) {
	err = o.setUp(ctx, by, "site.set", func(s *setup) error {
		site, err := pickSite(s.cfg, name)
		if err != nil {
			return err
		}
		for _, agent := range slices.Sorted(maps.Keys(s.cfg.Agents)) {
			if !on && s.cfg.Agents[agent].TakesConnection(site.Name) {
				return fmt.Errorf(`people must sign in to connect an assistant as %s; first run "gateway agent set %[1]s --connect=false"`, agent)
			}
		}
		e := configfile.Open(s.path)
		if site.SignIn != on {
			e.Set(configfile.Literal(strconv.FormatBool(on)), "sites", site.Name, "sign_in")
		}
		cfg, err = e.Apply(func() error {
			return s.recordFirst(audit.Record{Site: site.Name, Detail: fmt.Sprintf("sign_in is %t.", on)})
		})
		return err
	})
	return cfg, err
}
