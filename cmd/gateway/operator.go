package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/proxy"
)

// operator returns the one that does without a gateway, which is enough for all that calls no site.
func (a *app) operator() *operator.Operator { return operator.ForCommand(a.configPath) }

// withGateway acts through a gateway of the command's own. The first SIGINT or SIGTERM
// only ends act's context, so that a write under way is seen to its end and recorded.
func (a *app) withGateway(cmd *cobra.Command, act func(context.Context, *operator.Operator) error) error {
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return err
	}
	if err := a.operator().CheckState(cmd.Context()); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
	gateway, err := proxy.New(cmd.Context(), cfg, proxy.Options{Logger: log, Visiting: true})
	if err != nil {
		return err
	}
	// A reader that goes away, as head does, must not cut a write short.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		stop()
		notef(cmd, "Stopping after the call under way; a second signal ends the process at once.")
	})()
	return errors.Join(act(ctx, proxy.OperatorOf(gateway)), gateway.Close())
}

func actor() operator.Actor { return operator.Named(operatorName()) }

// operatorName is the account that runs the command. What sudo says is added, and never believed in its place.
func operatorName() string {
	name := fmt.Sprintf("uid %d", os.Getuid())
	if account, err := user.LookupId(fmt.Sprint(os.Getuid())); err == nil {
		name = account.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" {
		name += " (sudo by " + person + ")"
	}
	return name
}

// nothingToList turns the lack of a state into a note, since a new installation's lists are empty.
func nothingToList(cmd *cobra.Command, err error) error {
	if operator.IsNoState(err) {
		notef(cmd, "%v", err)
		return nil
	}
	return err
}
