// Package metrics holds the gateway's Prometheus series, in a registry of its own.
//
// Callers pass label values from the configuration or from a fixed list, and
// never from a request, so the number of series stays bounded.
package metrics

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry      *prometheus.Registry
	decisions     *prometheus.CounterVec
	observed      *prometheus.CounterVec
	writes        *prometheus.CounterVec
	publishes     *prometheus.CounterVec
	ownTime       *prometheus.HistogramVec
	siteTime      *prometheus.HistogramVec
	siteErrors    *prometheus.CounterVec
	deliveries    *prometheus.CounterVec
	keyFetches    *prometheus.CounterVec
	oauth         *prometheus.CounterVec
	auditFailures prometheus.Counter
	auditCounted  *prometheus.CounterVec
	auditTasks    *prometheus.GaugeVec
	reloads       *prometheus.CounterVec
	lastReloadOK  prometheus.Gauge
	expiry        atomic.Pointer[func() time.Time]
	observing     atomic.Pointer[map[[2]string]bool]
}

// New returns the metrics of a gateway that has just loaded its configuration.
func New(version string) *Metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	bySite := func(name, help string, buckets ...float64) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"site"})
	}

	m := &Metrics{
		registry: registry,
		decisions: counter("gateway_decisions_total", "Calls, by what was decided and why.",
			"site", "agent", "decision", "reason"),
		observed: counter("gateway_observed_calls_total", "Calls that only observe mode let through.",
			"site", "agent", "reason"),
		writes:    counter("gateway_writes_total", "Writes that took effect, or may have.", "site", "agent"),
		publishes: counter("gateway_publishes_total", "Those writes that needed a publish_* capability.", "site", "agent"),
		ownTime: bySite("gateway_own_duration_seconds", "Time that a call spent in the gateway, without the site's.",
			25e-6, 50e-6, 100e-6, 250e-6, 500e-6, .001, .0025, .005, .01, .025, .05, .1, .25, 1),
		siteTime: bySite("gateway_site_duration_seconds", "Time spent waiting for the site.",
			.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60),
		siteErrors:    counter("gateway_site_errors_total", "Requests that failed through the site's fault.", "site", "reason"),
		auditTasks:    gauge("gateway_audit_task_failing", "1 while a task beside the audit log fails.", "task"),
		auditFailures: counter("gateway_audit_failures_total", "Failures to write the audit log.").WithLabelValues(),
		auditCounted:  counter("gateway_audit_counted_total", "An agent's refusals that the audit log only counted.", "site", "agent"),
		deliveries:    counter("gateway_webhook_deliveries_total", "Attempts to deliver an event.", "result"),
		keyFetches:    counter("gateway_issuer_key_fetches_total", "Attempts to fetch an outside issuer's keys.", "issuer", "result"),
		oauth:         counter("gateway_oauth_requests_total", "Requests to the OAuth endpoints.", "endpoint", "result"),
		reloads:       counter("gateway_config_reloads_total", "Attempts to reload the configuration.", "result"),
		lastReloadOK:  gauge("gateway_config_last_reload_successful", "0 if the latest reload failed, otherwise 1.").WithLabelValues(),
	}
	m.lastReloadOK.Set(1)
	for _, ok := range []bool{true, false} {
		m.deliveries.WithLabelValues(result(ok))
		m.reloads.WithLabelValues(result(ok))
	}
	for _, task := range []string{AuditHeads, AuditRetention, AuditStdout} {
		m.AuditTask(task, true)
	}
	m.watchSettings()
	gauge("gateway_build_info", "Always 1, with the gateway's version.", "version").WithLabelValues(version).Set(1)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	// A compressor would hold more memory than the page is long.
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Declare starts an agent's decision series at zero, so that an alert sees the
// first event as an increase. With no reasons it starts the series whose reason
// is empty. It leaves existing counts alone.
func (m *Metrics) Declare(site, agent, decision string, reasons ...string) {
	if len(reasons) == 0 {
		reasons = []string{""}
	}
	for _, reason := range reasons {
		m.decisions.WithLabelValues(site, agent, decision, reason)
	}
}

// DeclareSite starts a site's times and errors at zero.
func (m *Metrics) DeclareSite(site string, errorReasons ...string) {
	m.ownTime.WithLabelValues(site)
	m.siteTime.WithLabelValues(site)
	for _, reason := range errorReasons {
		m.siteErrors.WithLabelValues(site, reason)
	}
}

// DeclareWrites starts an agent's writes and publishing at zero.
func (m *Metrics) DeclareWrites(site, agent string) {
	m.writes.WithLabelValues(site, agent)
	m.publishes.WithLabelValues(site, agent)
}

// DeclareObserved starts an observed agent's calls at zero.
func (m *Metrics) DeclareObserved(site, agent string, reasons ...string) {
	for _, reason := range reasons {
		m.observed.WithLabelValues(site, agent, reason)
	}
}

// Write counts a write that took effect, or may have.
func (m *Metrics) Write(site, agent string, publishes bool) {
	m.writes.WithLabelValues(site, agent).Inc()
	if publishes {
		m.publishes.WithLabelValues(site, agent).Inc()
	}
}

// Decision counts a decided call.
func (m *Metrics) Decision(site, agent, decision, reason string) {
	m.decisions.WithLabelValues(site, agent, decision, reason).Inc()
}

// Observed counts a call that observe mode let through, by the reason it would have been refused for.
func (m *Metrics) Observed(site, agent, reason string) {
	m.observed.WithLabelValues(site, agent, reason).Inc()
}

// Calls is the series that each of an agent's calls adds to, found once in place of for every call.
type Calls struct {
	allowed           prometheus.Counter
	ownTime, siteTime prometheus.Observer
}

// CallsOf returns an agent's series. allow is the name of the decision that most calls get.
func (m *Metrics) CallsOf(site, agent, allow string) *Calls {
	return &Calls{m.decisions.WithLabelValues(site, agent, allow, ""), m.ownTime.WithLabelValues(site), m.siteTime.WithLabelValues(site)}
}

// Allowed is [Metrics.Decision] for a call that was allowed without a reason.
func (c *Calls) Allowed() { c.allowed.Inc() }

// OwnTime records the time that a call spent in the gateway itself.
func (c *Calls) OwnTime(d time.Duration) { c.ownTime.Observe(d.Seconds()) }

// SiteTime records time spent waiting for the site.
func (c *Calls) SiteTime(d time.Duration) { c.siteTime.Observe(d.Seconds()) }

// SiteError counts a failure that is the site's fault.
func (m *Metrics) SiteError(site, reason string) { m.siteErrors.WithLabelValues(site, reason).Inc() }

// WebhookDelivery counts an attempt to deliver an event.
func (m *Metrics) WebhookDelivery(ok bool) {
	m.deliveries.WithLabelValues(result(ok)).Inc()
}

// KeyFetch counts an attempt to fetch an issuer's keys, and starts the series of the other result at zero.
func (m *Metrics) KeyFetch(issuer string, ok bool) {
	m.keyFetches.WithLabelValues(issuer, result(!ok))
	m.keyFetches.WithLabelValues(issuer, result(ok)).Inc()
}

// OAuth counts a request to an OAuth endpoint. Its result is "success", or the code of its error.
func (m *Metrics) OAuth(endpoint, result string) { m.oauth.WithLabelValues(endpoint, result).Inc() }

func result(ok bool) string {
	if ok {
		return "success"
	}
	return "failure"
}

// AuditFailure counts a failure to write the audit log.
func (m *Metrics) AuditFailure() { m.auditFailures.Inc() }

// Reload records an attempt to reload the configuration.
func (m *Metrics) Reload(ok bool) {
	m.reloads.WithLabelValues(result(ok)).Inc()
	m.lastReloadOK.Set(oneIf(ok))
}

// The tasks beside the audit log. Calls go on while one fails.
const (
	AuditHeads     = "heads"
	AuditRetention = "retention"
	AuditStdout    = "stdout"
)

// AuditTask records how a task's latest attempt went.
func (m *Metrics) AuditTask(task string, ok bool) {
	m.auditTasks.WithLabelValues(task).Set(oneIf(!ok))
}

// AuditCounted counts an agent's refusals that got no audit record of their own. With none, it starts the series.
func (m *Metrics) AuditCounted(site, agent string, refusals int) {
	m.auditCounted.WithLabelValues(site, agent).Add(float64(refusals))
}
