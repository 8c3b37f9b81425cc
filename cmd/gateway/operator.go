package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/report/events"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/proxy"
)

// withOperator acts with the state alone, which is enough for all that does not call a site.
func (a *app) withOperator(ctx context.Context, act func(*operator.Operator) error) error {
	return a.withState(ctx, func(s *state.State) error { return operatorOf(s, act) })
}

func operatorOf(s *state.State, act func(*operator.Operator) error) error {
	log, err := s.OpenAudit(audit.Options{})
	if err != nil {
		return err
	}
	outbox := events.NewOutbox(s, events.Options{})
	return errors.Join(act(operator.New(control.New(s, log, outbox, nil), nil)), outbox.Close(), log.Close())
}

// atGateway acts through a gateway of the command's own. The first SIGINT or SIGTERM
// only ends act's context, so that a write under way is seen to its end and recorded.
func (a *app) atGateway(cmd *cobra.Command, act func(context.Context, *operator.Operator) error) error {
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return err
	}
	if _, err := a.existingState(); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
	gateway, err := proxy.New(cmd.Context(), cfg, proxy.Options{Logger: log, Visiting: true})
	if err != nil {
		return err
	}
	// Nor may a reader that goes away, as head does, cut a write short.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		stop()
		notef(cmd, "Stopping after the call under way; a second signal ends the process at once.")
	})()
	return errors.Join(act(ctx, proxy.OperatorOf(gateway)), gateway.Close())
}
