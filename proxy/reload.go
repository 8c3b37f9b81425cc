package proxy

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
)

// Reload reads the configuration file again. From the next call on, the new
// sites, agents and grants bind every token. A broken file changes nothing.
func (g *Gateway) Reload(ctx context.Context) error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	old := g.setup.Load()
	cfg, err := loadWhole(old.config.Path)
	if err == nil {
		err = g.apply(ctx, cfg, old)
	}
	g.metrics.Reload(err == nil)
	if err != nil {
		return fmt.Errorf("the old configuration stays in force: %w", err)
	}
	g.verifier.Prefetch()
	removed := slices.DeleteFunc(slices.Collect(maps.Keys(old.agents)), func(name string) bool { return cfg.Agents[name] != nil })
	if len(removed) > 0 {
		g.revokeOrphans(ctx, func(agent string) bool { return slices.Contains(removed, agent) })
	}
	was := readAtStart(old.config)
	for key, value := range readAtStart(cfg) {
		if !reflect.DeepEqual(value, was[key]) {
			g.options.Logger.Warn("the change takes effect at the next start", "key", key)
		}
	}
	old.close()
	return nil
}

// loadWhole loads again if the files changed meanwhile, which could pair one version's grants with another's rule packs.
func loadWhole(path string) (*config.Config, error) {
	sources := config.Sources{Path: path}
	for range 5 {
		before := sources.Digest()
		if cfg, err := config.Load(path); sources.Digest() == before {
			return cfg, err
		}
	}
	return nil, fmt.Errorf("%s, or a file that it names, keeps changing", path)
}

// readAtStart lists the settings that a reload cannot change.
func readAtStart(cfg *config.Config) map[string]any {
	return map[string]any{
		"listen": cfg.Listen, "admin.listen": cfg.Admin.Listen, "tls": cfg.TLS,
		"state.dir": cfg.State.Dir, "state.secret": cfg.State.Secret.Reveal(), "state.postgres": cfg.State.Postgres.Reveal(),
		"limits.headers": cfg.Limits.Headers, "limits.header_timeout": cfg.Limits.HeaderTimeout,
		"limits.read_timeout": cfg.Limits.ReadTimeout, "limits.idle_timeout": cfg.Limits.IdleTimeout,
		"audit.unauthenticated_per_second": cfg.Audit.UnauthenticatedPerSecond, "audit.stdout": cfg.Audit.Stdout,
		"audit.rotate_size": cfg.Audit.RotateSize, "audit.rotate_age": cfg.Audit.RotateAge,
	}
}

// apply puts cfg in old's place. All that can fail comes before the first change.
func (g *Gateway) apply(ctx context.Context, cfg *config.Config, old *setup) error {
	next, err := newSetup(cfg, g.options)
	if err != nil {
		return err
	}
	if err := g.noteOutsideAgents(ctx, cfg, old.config.Issuers); err != nil {
		return err
	}
	next.accounts.Succeed(old.accounts)
	g.announce(cfg)
	g.inFlight.Resize(cfg.Limits.InFlight)
	g.switching.Lock()
	defer g.switching.Unlock()
	g.verifier.Configure(cfg.Issuers)
	g.putInForce(next)
	return nil
}

// putInForce also wakes the calls that wait for a reload.
func (g *Gateway) putInForce(next *setup) {
	close(g.setup.Swap(next).replaced)
}

// announce tells the metrics and the log of a configuration that is about to be in force.
func (g *Gateway) announce(cfg *config.Config) {
	g.declareSeries(cfg)
	for name, agent := range cfg.Agents {
		if agent.Mode == config.Observe {
			g.options.Logger.Warn("the agent is in observe mode: its ceiling is NOT enforced", "agent", name)
		}
	}
}

// checkToken returns the caller's token and the setup, both of one configuration.
// It holds no lock while the token waits for its issuer's keys, and so may have to ask again.
func (g *Gateway) checkToken(ctx context.Context, x *exchange) (*authn.Token, *setup, error) {
	for {
		current := g.settledSetup()
		token, err := x.credential(ctx)
		if err == nil && current.agents[token.Agent] == nil {
			current.awaitReload(ctx, token.IssuedAt)
		}
		if g.settledSetup() == current {
			return token, current, err
		}
	}
}

// reloadTime is how soon a changed file is in force.
const reloadTime = time.Second

// awaitReload lets a new token work at once, although its agent was added to the file only just before.
func (s *setup) awaitReload(ctx context.Context, issued time.Time) {
	select {
	case <-s.replaced:
	case <-ctx.Done():
	case <-time.After(reloadTime - max(time.Since(issued), 0)):
	}
}

// settledSetup waits out the moment in which the verifier has one configuration and the setup another.
func (g *Gateway) settledSetup() *setup {
	g.switching.RLock()
	defer g.switching.RUnlock()
	return g.setup.Load()
}
