package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"wp-agent-gateway/cmd/gateway/internal/server"
)

func serveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, and log to standard error.

SIGHUP, or a change to the configuration file or to a file that it names,
reloads it. SIGTERM or SIGINT makes it unready, lets the calls under way finish
and flushes the audit log; a second one ends the process at once.`,
		Example: `  gateway serve
  gateway serve --config /etc/gateway/gateway.yaml`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.Run(cmd.Context(), a.configPath, buildVersion(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		},
	}
}
