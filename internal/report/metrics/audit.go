package metrics

import "github.com/prometheus/client_golang/prometheus"

// The tasks beside the audit log. Calls go on while one fails.
const (
	AuditHeads     = "heads"
	AuditRetention = "retention"
	AuditStdout    = "stdout"
)

func newAuditTasks(failing *prometheus.GaugeVec) *prometheus.GaugeVec {
	for _, task := range []string{AuditHeads, AuditRetention, AuditStdout} {
		failing.WithLabelValues(task)
	}
	return failing
}

// AuditTask records how a task's latest attempt went.
func (m *Metrics) AuditTask(task string, ok bool) {
	if ok {
		m.auditTasks.WithLabelValues(task).Set(0)
	} else {
		m.auditTasks.WithLabelValues(task).Set(1)
	}
}

// AuditCounted counts an agent's refusals that got no audit record of their own. With none, it starts the series.
func (m *Metrics) AuditCounted(site, agent string, refusals int) {
	m.auditCounted.WithLabelValues(site, agent).Add(float64(refusals))
}
