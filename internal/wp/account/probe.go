package account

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

// Probe asks each site as each of its users, once limits.site_refresh has passed since it last did,
// so that a fault shows in the metrics while no agent is calling. spawn runs each request.
func (s *Set) Probe(ctx context.Context, now time.Time, spawn func(func())) {
	for name, account := range s.accounts {
		// A site with users may well turn visitors away.
		needed := name.login != "" || len(s.config.Sites[name.site].Users) == 0
		if needed && account.probe.begin(now, s.config.Limits.SiteRefresh) {
			spawn(func() { s.probeAs(ctx, name) })
		}
	}
}

func (s *Set) probeAs(ctx context.Context, name name) {
	account := s.accounts[name]
	rejected, err := account.Probe(ctx)
	if ctx.Err() != nil {
		return
	}
	switch changed := account.probe.end(err != nil && !rejected, rejected); {
	case changed && err != nil:
		s.log.Warn("the site failed a probe; gateway doctor gives the remedy", "site", name.site, "user", name.login, "cause", err)
	case changed:
		s.log.Info("the site passes its probe again", "site", name.site, "user", name.login)
	}
}

// Health returns what the probes last showed: whether each site is down, and by site and login whether each credential is rejected.
func (s *Set) Health() (down map[string]bool, rejected map[[2]string]bool) {
	down, rejected = map[string]bool{}, map[[2]string]bool{}
	for name, account := range s.accounts {
		isDown, isRejected := account.probe.result()
		down[name.site] = down[name.site] || isDown
		if name.login != "" {
			rejected[[2]string{name.site, name.login}] = isRejected
		}
	}
	return down, rejected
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

// end keeps a probe's result, and reports whether it differs from the last.
func (p *probe) end(down, rejected bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if down {
		rejected = p.rejected // a site that is down says nothing of the credential
	}
	changed := down != p.down || rejected != p.rejected
	p.running, p.down, p.rejected = false, down, rejected
	return changed
}

func (p *probe) result() (down, rejected bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.down, p.rejected
}
