package proxy

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/report/metrics"
)

func (g *Gateway) openAudit(settings config.Audit) (err error) {
	g.audit, err = g.state.OpenAudit(audit.Options{
		UnauthenticatedPerSecond: settings.UnauthenticatedPerSecond,
		RotateSize:               settings.RotateSize,
		RotateAge:                settings.RotateAge,
		OnFailure: func(err error) {
			g.metrics.AuditFailure()
			g.options.Logger.Error("the audit log cannot be written; calls are refused until it can", "cause", err)
		},
		OnHeads: g.auditTask(metrics.AuditHeads, "the audit log's head cannot be stored; until it can, the loss of new records would not show"),
	})
	if err != nil || !settings.Stdout || g.options.Visiting {
		return err
	}
	g.echo, err = audit.StartEcho(g.state.AuditDir, os.Stdout,
		g.auditTask(metrics.AuditStdout, "audit records are not reaching standard output; they wait in the log's files"))
	if err != nil {
		return errors.Join(err, g.audit.Close())
	}
	return nil
}

// VerifyAudit checks the audit log in this gateway's state directory, as "gateway audit verify"
// does. The error has a line "file:line: cause" for the first fault of each broken chain.
// Other replicas' logs are theirs to check.
func (g *Gateway) VerifyAudit(ctx context.Context) (audit.Summary, error) {
	summary, _, err := g.state.VerifyAudit(ctx)
	return summary, err
}

func (g *Gateway) closeAudit() error {
	err := g.audit.Close()
	if g.echo != nil {
		err = errors.Join(err, g.echo.Close())
	}
	return err
}

// auditTask returns a function to tell how each attempt at a task went. It logs only a change.
func (g *Gateway) auditTask(task, failure string) func(error) {
	var failing atomic.Bool
	return func(err error) {
		if failing.Swap(err != nil) == (err != nil) {
			return
		}
		if g.metrics.AuditTask(task, err == nil); err != nil {
			g.options.Logger.Error(failure, "cause", err)
		} else {
			g.options.Logger.Info("the audit log's task works again", "task", task)
		}
	}
}

// expireAudit applies audit.keep at the start, and then once a minute.
func (g *Gateway) expireAudit(ctx context.Context) {
	report := g.auditTask(metrics.AuditRetention, "old audit records cannot be removed")
	for {
		if err := g.removeOldAudit(ctx, time.Now()); ctx.Err() == nil {
			report(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
		}
	}
}

func (g *Gateway) removeOldAudit(ctx context.Context, now time.Time) error {
	keep := g.config().Audit.Keep
	if keep == 0 {
		return nil
	}
	trusted, err := g.state.Store.TrustedTime(ctx, now)
	if err != nil {
		return err
	}
	expired, err := g.audit.Expire(trusted, keep)
	if len(expired.Files) > 0 {
		err = errors.Join(err, g.state.Store.ForgetExpired(context.WithoutCancel(ctx), expired.Files, expired.Through))
	}
	return err
}
