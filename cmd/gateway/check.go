package main

import (
	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/text"
)

func checkCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration, offline",
		Long:  "Validate the configuration as serve would, without calling a site. Warnings do not fail it.",
		Example: `  gateway check
  gateway check --config /etc/gateway/gateway.yaml`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(a.configPath)
			if err != nil {
				return err
			}
			for _, warning := range cfg.Warnings {
				notef(cmd, "warning: %s", warning)
			}
			printf(cmd, "%s is valid: %s, %s, %s", cfg.Path,
				text.Count(len(cfg.Sites), "site"), text.Count(len(cfg.Agents), "agent"), text.Count(len(cfg.Warnings), "warning"))
			return nil
		},
	}
}
