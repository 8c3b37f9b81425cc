// Command gateway runs the gateway and lets its operator manage it.
//
// It holds flags, wiring and output, and no rules. Results go to standard
// output and all else to standard error. The exit status is 0 for done or
// allowed, 1 for failed or denied, and 2 for wrong usage.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/text/nearest"
)

func main() { os.Exit(run(os.Args[1:])) }

// app is what every command is told by the flags that they all take.
type app struct {
	configPath string
}

func rootCommand() *cobra.Command {
	a := new(app)
	root := group(&cobra.Command{
		Use:   "gateway",
		Short: "A gateway that holds AI agents to a ceiling of WordPress capabilities",
		Example: `  gateway init --url https://example.com --user admin --own-users
  TOKEN=$(gateway token issue drafter)
  gateway serve`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	},
		initCommand(a),
		serveCommand(a),
		checkCommand(a),
		doctorCommand(a),
		tokenCommand(a),
		keyCommand(a),
		agentCommand(a),
		siteCommand(a),
		approvalsCommand(a),
		changesCommand(a),
		undoCommand(a),
		consoleCommand(a),
		explainCommand(a),
		suggestCommand(a),
		auditCommand(a),
		backupCommand(a),
		restoreCommand(a),
		stateCommand(a),
		versionCommand(),
		completionCommand(),
	)
	root.PersistentFlags().StringVar(&a.configPath, "config", cmp.Or(os.Getenv("GATEWAY_CONFIG"), "gateway.yaml"),
		"the configuration `FILE`; GATEWAY_CONFIG sets the default")
	root.SetVersionTemplate("gateway {{.Version}}\n")
	return root
}

// usageError is a mistake in the command line, for which the exit status is 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported makes a command that has already said what is wrong exit with 1.
var errReported = errors.New("reported")

// run runs one command line and returns its exit status.
func run(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups() // cobra would check these only after this hook
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		notef(cmd, "%s", line)
	}
	if _, misused := errors.AsType[usageError](err); misused || !started {
		notef(cmd, `Run "%s --help" for usage.`, cmd.CommandPath())
		return 2
	}
	return 1
}

// group makes cmd a command that only holds others.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(children...)
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var names []string
		for _, child := range children {
			names = append(names, child.Name())
		}
		if len(args) == 0 {
			return usagef("name a command: %s", strings.Join(names, ", "))
		}
		return usagef("unknown command %q; %s", args[0], nearest.Remedy(args[0], names))
	}
	return cmd
}

// takes accepts just the named arguments. It never quotes one, which may be a token.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usagef("missing %s", strings.Join(names[len(args):], " "))
		case len(args) > len(names):
			return usagef("too many arguments: %s takes %s", cmd.CommandPath(), cmp.Or(strings.Join(names, " "), "none"))
		}
		return nil
	}
}

// version is set by the linker: -X main.version=v1.2.3.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  gateway version",
		Args:    takes(),
		Run:     func(cmd *cobra.Command, _ []string) { printf(cmd, "gateway %s", buildVersion()) },
	}
}

func completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for bash, zsh, fish or powershell",
		Example: `  source <(gateway completion bash)
  gateway completion fish > ~/.config/fish/completions/gateway.fish`,
		Args:      takes("SHELL"),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("unknown shell %q; %s", args[0], nearest.Remedy(args[0], shells))
		},
	}
}
