package metrics

import (
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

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
