package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"wp-agent-gateway/internal/disk"
	"wp-agent-gateway/internal/report/metrics"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/console"
)

// OperatorOf gives this module's commands and tests the actions of a person. It is not part of the promised API.
func OperatorOf(g *Gateway) *operator.Operator { return g.operator }

// Admin returns the handler of the admin listener: metrics, health and the console. Keep it away from agents.
func (g *Gateway) Admin() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", g.metrics.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		unready := g.unready
		// A load balancer that waits for the certificate would never deliver the CA's challenge.
		if r.URL.Query().Get("exclude") == "certificate" {
			unready = g.unreadyButForCertificate
		}
		if err := unready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.Handle("/", console.New(g.consoleOptions()))
	return mux
}

// unready speaks of the gateway itself. A site that is down is no reason to take it out of service.
func (g *Gateway) unready() error {
	if err := g.unreadyButForCertificate(); err != nil {
		return err
	}
	return g.certificateErr()
}

func (g *Gateway) unreadyButForCertificate() error {
	if g.draining.Load() {
		return errors.New("shutting down")
	}
	_, _, stale := g.controls.Suspensions.Of("")
	return errors.Join(g.audit.Err(), g.state.Tokens.Err(), stale)
}

func (g *Gateway) health() metrics.Health {
	h := metrics.Health{Ready: g.unready() == nil, AuditFailing: g.audit.Err() != nil}
	h.Disks = map[string]disk.Space{"state": disk.SpaceOf(g.state.Dir), "audit": disk.SpaceOf(g.state.AuditDir)}
	h.Down, h.Rejected = g.pipeline.Setup().Accounts.Health()
	h.Standings = g.pipeline.Standings()
	return h
}
