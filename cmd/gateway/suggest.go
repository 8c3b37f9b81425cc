package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/suggest"
	"wp-agent-gateway/internal/text"
)

func suggestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest AGENT",
		Short: "Print the smallest configuration that would have allowed an agent's recorded calls",
		Long: "Print, as YAML, the smallest configuration that would have allowed an agent's recorded calls.\n" +
			"It asks the site for its routes and abilities, and changes nothing.",
		Example: `  gateway suggest drafter
  gateway suggest drafter --since 7d`,
		Args:              takes("AGENT"),
		ValidArgsFunction: a.completeAgent,
	}
	since := cmd.Flags().String("since", "", "only calls from this `TIME` on, or of the last 1h or 7d")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		start, err := startOfWindow(*since)
		if err != nil {
			return err
		}
		cfg, agent, err := a.loadAgent(config.Load, args[0])
		if err != nil {
			return err
		}
		dir, err := a.operator().AuditDir(cmd.Context(), actor())
		if err != nil {
			return err
		}
		suggestion, err := suggest.For(cmd.Context(), cfg, agent, dir, start)
		if err != nil {
			return err
		}
		out, err := suggestion.YAML()
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(out)) {
			printf(cmd, "%s", strings.TrimSuffix(line, "\n"))
		}
		if suggestion.Unreadable > 0 {
			return fmt.Errorf(`%s of the audit log could not be read, so calls may be missing; run "gateway audit verify"`, text.Count(suggestion.Unreadable, "part"))
		}
		return nil
	}
	return cmd
}
