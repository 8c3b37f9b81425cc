package metrics

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"wp-agent-gateway/internal/disk"
)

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
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"site", "agent"}, labels...), nil)
	}
	m.registry.MustRegister(&agents{
		read:      read,
		suspended: describe("gateway_agent_suspended", "1 while the agent is suspended."),
		pending:   describe("gateway_approvals_pending", "Calls that wait for a person."),
		waited:    describe("gateway_approval_oldest_age_seconds", "How long the oldest of them has waited, or 0."),
		expiry:    describe("gateway_token_expiry_timestamp_seconds", "When the first of the agent's long-lived tokens expires, in Unix time, or 0."),
		left:      describe("gateway_budget_remaining", "Writes that a budget has room for.", "capability", "per"),
	})
}

type agents struct {
	read                                     func(context.Context) ([]Agent, error)
	suspended, pending, waited, expiry, left *prometheus.Desc
}

func (a *agents) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{a.suspended, a.pending, a.waited, a.expiry, a.left} {
		out <- desc
	}
}

// Collect leaves its series out when the store fails, so that the others still get through.
func (a *agents) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	all, _ := a.read(ctx)
	for _, agent := range all {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{agent.Site, agent.Name}, labels...)...)
		}
		var waited, expiry float64
		if !agent.TokenExpiry.IsZero() {
			expiry = float64(agent.TokenExpiry.Unix())
		}
		if agent.Pending > 0 {
			waited = time.Since(agent.OldestPending).Seconds()
		}
		out <- flag(a.suspended, agent.Suspended, agent.Site, agent.Name)
		gauge(a.pending, float64(agent.Pending))
		gauge(a.waited, waited)
		gauge(a.expiry, expiry)
		for budget, left := range agent.BudgetLeft {
			gauge(a.left, float64(left), budget[0], budget[1])
		}
	}
}

// Health is what one process knows of itself and of its sites.
type Health struct {
	Ready, AuditFailing bool
	// Down is keyed by site, and Rejected by site and user.
	Down     map[string]bool
	Rejected map[[2]string]bool
	// Disks is keyed by the directory that lies on each: state or audit.
	Disks map[string]disk.Space
}

// WatchHealth has each scrape call read, which must not wait for the store or a site.
func (m *Metrics) WatchHealth(read func() Health) {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	m.registry.MustRegister(&health{
		read:         read,
		ready:        describe("gateway_ready", "1 while /readyz succeeds."),
		auditFailing: describe("gateway_audit_failing", "1 while the audit log cannot be written."),
		diskFree:     describe("gateway_disk_free_bytes", "Free space on the disk of the state or of the audit log.", "dir"),
		diskLow:      describe("gateway_disk_low", "1 while less than a quarter of that disk, and less than 1 GiB, is free.", "dir"),
		down:         describe("gateway_site_down", "1 if the site did not answer the latest probe as WordPress does.", "site"),
		rejected:     describe("gateway_credential_rejected", "1 if the site took the user for a visitor when it last answered a probe.", "site", "user"),
	})
}

type health struct {
	read                                func() Health
	ready, auditFailing, down, rejected *prometheus.Desc
	diskFree, diskLow                   *prometheus.Desc
}

func (h *health) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{h.ready, h.auditFailing, h.down, h.rejected, h.diskFree, h.diskLow} {
		out <- desc
	}
}

func (h *health) Collect(out chan<- prometheus.Metric) {
	now := h.read()
	out <- flag(h.ready, now.Ready)
	out <- flag(h.auditFailing, now.AuditFailing)
	for dir, space := range now.Disks {
		out <- prometheus.MustNewConstMetric(h.diskFree, prometheus.GaugeValue, float64(space.Free), dir)
		out <- flag(h.diskLow, space.Low(), dir)
	}
	for site, down := range now.Down {
		out <- flag(h.down, down, site)
	}
	for account, rejected := range now.Rejected {
		out <- flag(h.rejected, rejected, account[:]...)
	}
}

// flag is a gauge that is 1 or 0.
func flag(desc *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	var value float64
	if set {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// CertificateExpiry sets what each scrape asks for the certificate's expiry.
// The series is absent until then, and while the answer is the zero time.
func (m *Metrics) CertificateExpiry(expiry func() time.Time) {
	m.settings.mu.Lock()
	defer m.settings.mu.Unlock()
	m.settings.expiry = expiry
}

// Observing replaces the set of agents. It says, by site and agent, whether each is in observe mode.
func (m *Metrics) Observing(agents map[[2]string]bool) {
	m.settings.mu.Lock()
	defer m.settings.mu.Unlock()
	m.settings.observing = maps.Clone(agents)
}

// settings collects the series that come and go with the configuration.
// A scrape sees the old set or the new one, never a gap between them.
type settings struct {
	expiryDesc, observingDesc *prometheus.Desc

	mu        sync.Mutex
	expiry    func() time.Time
	observing map[[2]string]bool
}

func newSettings() *settings {
	return &settings{
		expiryDesc: prometheus.NewDesc("gateway_certificate_expiry_timestamp_seconds",
			"When the public listener's certificate expires, in Unix time.", nil, nil),
		observingDesc: prometheus.NewDesc("gateway_agent_observing",
			"1 while the agent is in observe mode.", []string{"site", "agent"}, nil),
	}
}

func (s *settings) Describe(out chan<- *prometheus.Desc) {
	out <- s.expiryDesc
	out <- s.observingDesc
}

func (s *settings) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	expiry, observing := s.expiry, s.observing
	s.mu.Unlock()

	for agent, observed := range observing {
		out <- flag(s.observingDesc, observed, agent[:]...)
	}
	if expiry == nil {
		return
	}
	if at := expiry(); !at.IsZero() {
		out <- prometheus.MustNewConstMetric(s.expiryDesc, prometheus.GaugeValue, float64(at.Unix()))
	}
}
