package main

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/text"
)

const (
	defaultConsoleURL = "http://127.0.0.1:9090"
	maxOperatorName   = 60
)

func consoleCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Print a one-time sign-in link to the web console",
		Long: `Print a link that signs one person in to the web console. It works once, for
ten minutes. Whoever uses it can accept calls, resume agents and undo changes.`,
		Example: `  gateway console
  gateway console --name on-call
  gateway console --sign-out-all`,
		Args: takes(),
	}
	name := cmd.Flags().String("name", "", "`WHO` the audit log names for what is done; by default, your account")
	signOut := cmd.Flags().Bool("sign-out-all", false, "end every session and unused link, and print no link")
	cmd.MarkFlagsMutuallyExclusive("name", "sign-out-all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		who := cmp.Or(strings.TrimSpace(*name), operatorName())
		if *name != "" && (utf8.RuneCountInString(who) > maxOperatorName || text.Printable(who) != who) {
			return usagef("--name: write at most %d visible characters", maxOperatorName)
		}
		if !*signOut {
			return a.printLink(cmd, who)
		}
		ended, err := a.operator().SignOutAll(cmd.Context(), actor())
		if ended {
			printf(cmd, "Ended every console session and unused link.")
		}
		return err
	}
	return cmd
}

func (a *app) printLink(cmd *cobra.Command, who string) error {
	link, err := a.operator().NewLink(cmd.Context(), actor(), who)
	if err != nil {
		return err
	}
	printf(cmd, "%s%s", a.consoleURL(cmd), link.Path)
	notef(cmd, `This link signs in %s, once, within %.0f minutes. It needs "gateway serve" to be running.`, who, link.Life.Minutes())
	return nil
}

// consoleURL does without a configuration that is broken, since the gateway may still run on an earlier one.
func (a *app) consoleURL(cmd *cobra.Command) string {
	cfg, err := config.LoadWithoutCredentials(a.configPath)
	if err != nil {
		notef(cmd, `warning: the configuration does not load ("gateway check" says why), so the link has the default address; change that part if yours differs`)
		return defaultConsoleURL
	}
	base := cfg.Admin.ConsoleURL()
	if strings.HasSuffix(base, ":0") {
		notef(cmd, `warning: admin.listen names no fixed port; put the one that "gateway serve" logged in the link, or set admin.url`)
	}
	return base
}
