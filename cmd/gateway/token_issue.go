package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/text/nearest"
	"wp-agent-gateway/internal/text/units"
)

func tokenIssueCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue AGENT",
		Short: "Issue a token for an agent",
		Long: `Issue a token, and print it, alone, on standard output. It is not kept, and
cannot be shown again. Its id and expiry go to standard error.`,
		Example: `  TOKEN=$(gateway token issue drafter)
  gateway token issue drafter --ttl 12h --label "nightly run"
  gateway token issue writer --only edit_posts,upload_files
  gateway token issue writer --only ""    # can only read`,
		Args:              takes("AGENT"),
		ValidArgsFunction: a.completeAgent,
	}
	ttl := cmd.Flags().String("ttl", "30d", "the `DURATION` that the token lasts, in s, m, h and d")
	only := cmd.Flags().StringSlice("only", nil, "narrow the agent's ceiling to read and these `CAPABILITIES`, with commas between")
	label := cmd.Flags().String("label", "", "one line of `TEXT` for token list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		lifetime, err := units.ParseDuration(*ttl)
		if err != nil {
			return usagef("--ttl: %v", err)
		}
		_, agent, err := a.loadAgent(config.LoadWithoutCredentials, args[0])
		if err != nil {
			return err
		}
		request := authn.Request{Agent: agent.Name, TTL: lifetime, Label: *label}
		if cmd.Flags().Changed("only") {
			request.Only = capabilityList(*only)
			warnOutsideCeiling(cmd, agent, request.Only)
		}
		token, err := a.operator().IssueToken(cmd.Context(), operatorName(), agent.Site, request, func(signed string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), signed)
			return err
		})
		if err != nil {
			return err
		}
		notef(cmd, "Issued %s for %s; it expires %s.", token.ID, agent.Name, timestamp(token.ExpiresAt))
		return nil
	}
	return cmd
}

// capabilityList never returns nil, which would leave the token as wide as its agent.
func capabilityList(typed []string) []string {
	list := []string{}
	for _, name := range typed {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func warnOutsideCeiling(cmd *cobra.Command, agent *config.Agent, only []string) {
	ceiling := agent.Ceiling()
	granted := slices.DeleteFunc(slices.Concat([]string{"read"}, agent.Grant, agent.GrantWithApproval),
		func(capability string) bool { return !ceiling.Allows(capability) })
	for _, capability := range only {
		if ceiling.Allows(capability) {
			continue
		}
		remedy := "--only narrows, and never grants"
		if name, ok := nearest.Name(capability, granted); ok {
			remedy = fmt.Sprintf("did you mean %q?", name)
		}
		notef(cmd, "warning: %q is outside the ceiling of %s, so the token cannot use it; %s", capability, agent.Name, remedy)
	}
}
