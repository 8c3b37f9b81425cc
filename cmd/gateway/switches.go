package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/certs"
)

const connectHelp = "let people who sign in with WordPress connect an assistant as this agent"

func agentSetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set NAME --connect",
		Short: "Let people connect an assistant as an agent, or end that",
		Long: `Let people connect an assistant as the agent. They sign in with WordPress to do
so, and this turns that on for the agent's site. --connect=false ends the
agent's connections, and leaves its other tokens working.`,
		Example: `  gateway agent set drafter --connect
  gateway agent set drafter --connect=false`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeAgent,
	}
	connect := cmd.Flags().Bool("connect", false, connectHelp)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("connect") {
			return usagef("give --connect or --connect=false")
		}
		cfg, err := a.operator().SetConnect(cmd.Context(), actor(), args[0], *connect)
		if err != nil {
			return err
		}
		if !*connect {
			printf(cmd, "No assistant can connect as %s.", args[0])
			return a.awaitReload(cmd)
		}
		printConnectable(cmd, cfg, args[0])
		if err := a.awaitReload(cmd); err != nil {
			return err
		}
		return printHowToConnect(cmd, cfg)
	}
	return cmd
}

func siteSetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set NAME --sign-in",
		Short: "Let a site's editors sign in with WordPress, or end that",
		Long: `Let the site's editors sign in to the console with their WordPress accounts, to
approve held calls. --sign-in=false ends their sessions.`,
		Example: `  gateway site set wordpress --sign-in
  gateway site set wordpress --sign-in=false`,
		Args: takes("NAME"),
	}
	signIn := cmd.Flags().Bool("sign-in", false, signInHelp)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("sign-in") {
			return usagef("give --sign-in or --sign-in=false")
		}
		cfg, err := a.operator().SetSignIn(cmd.Context(), actor(), args[0], *signIn)
		if err != nil {
			return err
		}
		if *signIn {
			printf(cmd, "People sign in at %s%s.", cfg.OwnURL(0), config.ConsolePath)
		} else {
			printf(cmd, "Nobody can sign in with an account of %s.", args[0])
		}
		return a.awaitReload(cmd)
	}
	return cmd
}

func printConnectable(cmd *cobra.Command, cfg *config.Config, agent string) {
	printf(cmd, "People can sign in at %s%s, and connect an assistant as %s.", cfg.OwnURL(0), config.ConsolePath, agent)
}

// printHowToConnect names the certificate too, since an assistant reports one that it does not trust only as a failure to connect.
func printHowToConnect(cmd *cobra.Command, cfg *config.Config) error {
	fmt.Fprintln(cmd.OutOrStdout())
	printf(cmd, "Next, give an assistant this address:")
	printf(cmd, "  %s/mcp", cfg.OwnURL(0))
	if !cfg.TLS.SelfSigned {
		return nil
	}
	certificate, err := filepath.Abs(certs.SelfSignedPath(cfg.State.Dir))
	if err != nil {
		return err
	}
	printf(cmd, "The certificate is self-signed. An assistant that runs on Node trusts it after:")
	printf(cmd, "  export NODE_EXTRA_CA_CERTS=%s", shellWord(certificate))
	return nil
}
