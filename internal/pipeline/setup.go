package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/secrets"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/wprest"
)

// Setup is one configuration, made ready for calls.
type Setup struct {
	Config   *config.Config
	Accounts *account.Set

	secrets *secrets.Set
	limits  wprest.Limits
	agents  map[string]*agent
	// replaced is closed once a reload has put another setup in force.
	replaced chan struct{}
}

// NewSetup calls no site. policy may be nil.
func NewSetup(cfg *config.Config, policy enforce.Policy, log *slog.Logger) (*Setup, error) {
	if cfg == nil || cfg.Path == "" {
		return nil, errors.New("the configuration must come from config.Load, which checks it and fills in its defaults")
	}
	accounts, err := account.NewSet(cfg, log)
	if err != nil {
		return nil, err
	}
	s := &Setup{
		Config: cfg, Accounts: accounts, secrets: secrets.Of(cfg), agents: map[string]*agent{}, replaced: make(chan struct{}),
		limits: wprest.Limits{Body: cfg.Limits.Body, Upload: cfg.Limits.Upload, Depth: cfg.Limits.Depth, Pairs: cfg.Limits.Pairs, Values: cfg.Limits.Values},
	}
	for name, settings := range cfg.Agents {
		if s.agents[name], err = newAgent(settings, accounts, policy); err != nil {
			return nil, fmt.Errorf("agent %s: %w", name, err)
		}
	}
	return s, nil
}

// Setup returns the setup in force.
func (p *Pipeline) Setup() *Setup { return p.setup.Load() }

// Switch puts next in force from the next call on. If it fails, nothing has changed. Call it from one goroutine at a time.
func (p *Pipeline) Switch(ctx context.Context, next *Setup) error {
	var trusted map[string]*config.Issuer
	old := p.Setup()
	if old != nil {
		trusted = old.Config.Issuers
	}
	if err := p.noteOutsideAgents(ctx, next.Config.Issuers, trusted); err != nil {
		return err
	}
	if old != nil {
		next.Accounts.Succeed(old.Accounts)
	}
	p.announce(next.Config)
	p.Memory.Resize(next.Config.Limits.InFlight)

	p.switching.Lock()
	defer p.switching.Unlock()
	p.verifier.Configure(next.Config.Issuers)
	next.withhold(p.withheld)
	p.putInForce(next)
	return nil
}

// Site returns a site of the setup in force, or nil.
func (p *Pipeline) Site(name string) *account.Site { return p.Setup().Accounts.Site(name) }

// Withhold treats these secrets like the configuration's own, in place of the last that it was given.
func (p *Pipeline) Withhold(more *secrets.Set) {
	p.switching.Lock()
	defer p.switching.Unlock()
	p.withheld = more
	p.Setup().withhold(more)
}

func (s *Setup) withhold(more *secrets.Set) {
	s.secrets.Extend(more)
	for name := range s.Config.Sites {
		s.Accounts.Site(name).Withhold(more)
	}
}

// putInForce also wakes the calls that wait for a reload.
func (p *Pipeline) putInForce(next *Setup) {
	if old := p.setup.Swap(next); old != nil {
		close(old.replaced)
	}
}

// noteOutsideAgents comes before an issuer is trusted, so that its tokens can be revoked by agent from the first.
// It leaves out the agents of the issuers in force, so that a reload that adds none works while the store does not.
func (p *Pipeline) noteOutsideAgents(ctx context.Context, next, inForce map[string]*config.Issuer) error {
	noted := issuer.Agents(inForce)
	added := slices.DeleteFunc(issuer.Agents(next), func(agent string) bool { return slices.Contains(noted, agent) })
	return p.Controls.State.Store.AddOutsideAgents(ctx, added)
}

// announce tells the metrics and the log of a configuration that is about to be in force.
func (p *Pipeline) announce(cfg *config.Config) {
	p.declareSeries(cfg)
	for name, agent := range cfg.Agents {
		if agent.Mode == config.Observe {
			p.Log.Warn("the agent is in observe mode: its ceiling is NOT enforced", "agent", name)
		}
	}
}

// steadySetup waits out the moment in which the verifier has one configuration and the setup another.
func (p *Pipeline) steadySetup() *Setup {
	p.switching.RLock()
	defer p.switching.RUnlock()
	return p.Setup()
}

// reloadTime is how soon a changed file is in force.
const reloadTime = time.Second

// awaitReload lets a new token work at once, although its agent was added to the file only just before.
func (s *Setup) awaitReload(ctx context.Context, issued time.Time) {
	select {
	case <-s.replaced:
	case <-ctx.Done():
	case <-time.After(reloadTime - max(time.Since(issued), 0)):
	}
}
