package metrics

import (
	"context"
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"wp-agent-gateway/internal/disk"
)

// scraped collects gauges whose values are read at each scrape.
type scraped struct {
	descriptions []*prometheus.Desc
	read         func(out samples)
}

// gauge declares a series. Call it before the collector is registered.
func (s *scraped) gauge(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(name, help, labels, nil)
	s.descriptions = append(s.descriptions, desc)
	return desc
}

func (s *scraped) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range s.descriptions {
		out <- desc
	}
}

func (s *scraped) Collect(out chan<- prometheus.Metric) { s.read(out) }

// samples takes the values of one scrape.
type samples chan<- prometheus.Metric

func (out samples) set(desc *prometheus.Desc, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// Agent is what the store says of one agent.
type Agent struct {
	Site, Name    string
	Suspended     bool
	Pending       int
	OldestPending time.Time
	// TokenExpiry is zero for an agent with no long-lived token.
	TokenExpiry time.Time
	// BudgetLeft is keyed by capability and window.
	BudgetLeft map[[2]string]int
}

// Watch has each scrape ask for the agents' standing, which other processes change too.
func (m *Metrics) Watch(read func(context.Context) ([]Agent, error)) {
	s := new(scraped)
	suspended := s.gauge("gateway_agent_suspended", "1 while the agent is suspended.", "site", "agent")
	pending := s.gauge("gateway_approvals_pending", "Calls that wait for a person.", "site", "agent")
	oldest := s.gauge("gateway_approval_oldest_age_seconds", "How long the oldest of them has waited, or 0.", "site", "agent")
	expiry := s.gauge("gateway_token_expiry_timestamp_seconds",
		"When the first of the agent's long-lived tokens expires, in Unix time, or 0.", "site", "agent")
	remaining := s.gauge("gateway_budget_remaining", "Writes that a budget has room for.", "site", "agent", "capability", "per")
	s.read = func(out samples) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		agents, _ := read(ctx) // When the store fails these series are left out, so that the others still get through.
		for _, agent := range agents {
			var waited, expires float64
			if !agent.TokenExpiry.IsZero() {
				expires = float64(agent.TokenExpiry.Unix())
			}
			if agent.Pending > 0 {
				waited = time.Since(agent.OldestPending).Seconds()
			}
			out.set(suspended, oneIf(agent.Suspended), agent.Site, agent.Name)
			out.set(pending, float64(agent.Pending), agent.Site, agent.Name)
			out.set(oldest, waited, agent.Site, agent.Name)
			out.set(expiry, expires, agent.Site, agent.Name)
			for budget, left := range agent.BudgetLeft {
				out.set(remaining, float64(left), agent.Site, agent.Name, budget[0], budget[1])
			}
		}
	}
	m.registry.MustRegister(s)
}

// Health is what one process knows of itself and of its sites.
type Health struct {
	Ready, AuditFailing bool
	// Down is keyed by site, and Rejected by site and user.
	Down     map[string]bool
	Rejected map[[2]string]bool
	// Disks is keyed by the directory that lies on each: state or audit.
	Disks     map[string]disk.Space
	Standings []Standing
}

// Standing is how an agent's WordPress user compares with its ceiling. Nothing is set until the site has described the user.
type Standing struct {
	Site, Agent string
	// RoleExceeded is set if the ceiling is a role, and the user has or may have more than that role.
	RoleExceeded     bool
	OwnUser, Surplus bool
}

// WatchHealth has each scrape call read, which must not wait for the store or a site.
func (m *Metrics) WatchHealth(read func() Health) {
	s := new(scraped)
	ready := s.gauge("gateway_ready", "1 while /readyz succeeds.")
	auditFailing := s.gauge("gateway_audit_failing", "1 while the audit log cannot be written.")
	diskFree := s.gauge("gateway_disk_free_bytes", "Free space on the disk of the state or of the audit log.", "dir")
	diskLow := s.gauge("gateway_disk_low", "1 while less than a quarter of that disk, and less than 1 GiB, is free.", "dir")
	down := s.gauge("gateway_site_down", "1 if the site did not answer the latest probe as WordPress does.", "site")
	rejected := s.gauge("gateway_credential_rejected", "1 if the site took the user for a visitor when it last answered a probe.", "site", "user")
	ownUser := s.gauge("gateway_agent_own_user", "1 if the agent's WordPress user held nothing beyond its ceiling when the site last described it.", "site", "agent")
	surplus := s.gauge("gateway_agent_surplus", "1 if the agent's WordPress user held more than its ceiling, or may have, when the site last described it.", "site", "agent")
	roleExceeded := s.gauge("gateway_agent_role_exceeded", "1 if the agent's ceiling is a role, and its WordPress user has another, or more.", "site", "agent")
	s.read = func(out samples) {
		now := read()
		out.set(ready, oneIf(now.Ready))
		out.set(auditFailing, oneIf(now.AuditFailing))
		for dir, space := range now.Disks {
			out.set(diskFree, float64(space.Free), dir)
			out.set(diskLow, oneIf(space.Low()), dir)
		}
		for _, agent := range now.Standings {
			out.set(ownUser, oneIf(agent.OwnUser), agent.Site, agent.Agent)
			out.set(surplus, oneIf(agent.Surplus), agent.Site, agent.Agent)
			out.set(roleExceeded, oneIf(agent.RoleExceeded), agent.Site, agent.Agent)
		}
		for site, isDown := range now.Down {
			out.set(down, oneIf(isDown), site)
		}
		for account, isRejected := range now.Rejected {
			out.set(rejected, oneIf(isRejected), account[:]...)
		}
	}
	m.registry.MustRegister(s)
}

// CertificateExpiry sets what each scrape asks for the certificate's expiry.
// The series is absent until then, and while the answer is the zero time.
func (m *Metrics) CertificateExpiry(expiry func() time.Time) { m.expiry.Store(&expiry) }

// Observing replaces the set of agents. It says, by site and agent, whether each is in observe mode.
func (m *Metrics) Observing(agents map[[2]string]bool) { m.observing.Store(new(maps.Clone(agents))) }

// watchSettings adds the series that come and go with the configuration.
// A scrape sees the old set or the new one, never a gap between them.
func (m *Metrics) watchSettings() {
	m.CertificateExpiry(func() time.Time { return time.Time{} })
	m.Observing(nil)
	s := new(scraped)
	expiry := s.gauge("gateway_certificate_expiry_timestamp_seconds", "When the public listener's certificate expires, in Unix time.")
	observing := s.gauge("gateway_agent_observing", "1 while the agent is in observe mode.", "site", "agent")
	s.read = func(out samples) {
		for agent, observed := range *m.observing.Load() {
			out.set(observing, oneIf(observed), agent[:]...)
		}
		readExpiry := *m.expiry.Load()
		if at := readExpiry(); !at.IsZero() {
			out.set(expiry, float64(at.Unix()))
		}
	}
	m.registry.MustRegister(s)
}
