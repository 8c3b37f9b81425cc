package proxy

import (
	"context"
	"sync"
	"time"
)

// rejectedBackoff spaces out the probes of a rejected credential, which a security plugin counts as failed logins.
const rejectedBackoff = 10

// probe is what asking the site as one account has shown. The zero value has not asked yet.
type probe struct {
	mu             sync.Mutex
	running        bool
	last           time.Time
	down, rejected bool
}

// probeSites asks each site as each of its users, every limits.site_refresh, so
// that a fault shows in the metrics while no agent is calling.
func (g *Gateway) probeSites(ctx context.Context) {
	every(ctx, time.Second, func(now time.Time) {
		current := g.setup.Load()
		for key, account := range current.accounts {
			site, user := key[0], key[1]
			// A site with users may well turn visitors away.
			needed := user != "" || len(current.config.Sites[site].Users) == 0
			if needed && account.probe.begin(now, current.config.Limits.SiteRefresh) {
				g.background.Go(func() { g.probeAs(ctx, account, site, user) })
			}
		}
	})
}

func (g *Gateway) probeAs(ctx context.Context, account *account, site, user string) {
	rejected, err := account.Probe(ctx)
	if ctx.Err() != nil || !account.probe.end(err != nil && !rejected, rejected) {
		return
	}
	if err != nil {
		g.options.Logger.Warn("the site failed a probe; gateway doctor gives the remedy", "site", site, "user", user, "cause", err)
	} else {
		g.options.Logger.Info("the site passes its probe again", "site", site, "user", user)
	}
}

// begin reports whether a probe is due, and if so marks it as running.
func (p *probe) begin(now time.Time, interval time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last.IsZero() {
		p.last = now
	}
	if p.rejected && !p.down {
		interval *= rejectedBackoff
	}
	if p.running || now.Sub(p.last) < interval {
		return false
	}
	p.running, p.last = true, now
	return true
}

// end keeps a probe's result, and reports whether it is news.
func (p *probe) end(down, rejected bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if down {
		rejected = p.rejected // a site that is down says nothing of the credential
	}
	news := down != p.down || rejected != p.rejected
	p.running, p.down, p.rejected = false, down, rejected
	return news
}

func (p *probe) result() (down, rejected bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.down, p.rejected
}
