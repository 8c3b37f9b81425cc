package proxy

import (
	"context"
	"fmt"
	"reflect"

	"wp-agent-gateway/internal/pipeline"

	"wp-agent-gateway/config"
)

// Reload reads the configuration file again. From the next call on, the new
// sites, agents and grants bind every token. A broken file changes nothing.
func (g *Gateway) Reload(ctx context.Context) error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	old := g.pipeline.Setup()
	cfg, err := loadWhole(old.Config.Path)
	if err == nil {
		err = g.apply(ctx, cfg)
	}
	g.metrics.Reload(err == nil)
	if err != nil {
		return fmt.Errorf("the old configuration stays in force: %w", err)
	}
	g.pipeline.Prefetch()
	g.revokeOrphans(ctx, old.Config, cfg)
	select {
	case g.reloaded <- struct{}{}:
	default:
	}
	was := readAtStart(old.Config)
	for key, value := range readAtStart(cfg) {
		if !reflect.DeepEqual(value, was[key]) {
			g.options.Logger.Warn("the change takes effect at the next start", "key", key)
		}
	}
	old.Accounts.Close()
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

func (g *Gateway) apply(ctx context.Context, cfg *config.Config) error {
	next, err := pipeline.NewSetup(cfg, g.options.Policy, g.options.Logger)
	if err != nil {
		return err
	}
	return g.pipeline.Switch(ctx, next)
}
