package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"wp-agent-gateway/internal/disk"
)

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
		ownUser:      describe("gateway_agent_own_user", "1 if the agent's WordPress user held nothing beyond its ceiling when the site last described it.", "site", "agent"),
		surplus:      describe("gateway_agent_surplus", "1 if the agent's WordPress user held more than its ceiling, or may have, when the site last described it.", "site", "agent"),
		roleExceeded: describe("gateway_agent_role_exceeded", "1 if the agent's ceiling is a role, and its WordPress user has another, or more.", "site", "agent"),
	})
}

type health struct {
	read                                              func() Health
	ready, auditFailing, down, rejected               *prometheus.Desc
	diskFree, diskLow, ownUser, surplus, roleExceeded *prometheus.Desc
}

func (h *health) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{h.ready, h.auditFailing, h.down, h.rejected, h.diskFree, h.diskLow, h.ownUser, h.surplus, h.roleExceeded} {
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
	for _, s := range now.Standings {
		out <- flag(h.ownUser, s.OwnUser, s.Site, s.Agent)
		out <- flag(h.surplus, s.Surplus, s.Site, s.Agent)
		out <- flag(h.roleExceeded, s.RoleExceeded, s.Site, s.Agent)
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
