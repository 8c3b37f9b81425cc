package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/cmd/gateway/internal/server"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/recipe"
	"wp-agent-gateway/internal/operator/starter"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/principal"
)

const adminPasswordHelp = `The administrator's application password comes from WP_APP_PASSWORD, a prompt or
standard input, and is not kept. After a failure, run the command again. It never
touches a user that this gateway did not make.`

func agentAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME {--role ROLE | --recipe RECIPE} --admin LOGIN",
		Short: "Add an agent with a WordPress user of its own",
		Long: `Create the WordPress user agent-NAME with a role, and add an agent whose ceiling is
that role. Plugins then work for it without any rule, as far as the role goes.
A recipe is a role that is narrowed to one job.

` + adminPasswordHelp,
		Example: `  gateway agent add writer --role author --with-approval publish_posts --admin admin
  gateway agent add shop --role shop_manager --allow 'woocommerce/*' --admin admin
  gateway agent add assistant --recipe editor --connect --admin admin`,
		Args: takes("NAME"),
	}
	var agent operator.NewAgent
	cmd.Flags().StringVar(&agent.Role, "role", "", "the WordPress `ROLE` that is the agent's ceiling, such as author")
	recipeName := cmd.Flags().String("recipe", "", "in place of --role, one `RECIPE` of: "+strings.Join(recipe.Names(), ", "))
	withApproval := cmd.Flags().StringSlice("with-approval", nil, "`CAPABILITIES` of the role that wait for a person, with commas between")
	allow := cmd.Flags().StringSlice("allow", nil, "opt in these `TOOLS` that write, such as post.create or woocommerce/*")
	cmd.Flags().StringVar(&agent.Site, "site", "", "the agent's `SITE`, if there are several")
	cmd.Flags().BoolVar(&agent.Connect, "connect", false, connectHelp)
	login := adminFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (agent.Role == "") == (*recipeName == "") || *login == "" {
			return usagef("give --admin, and either --role or --recipe")
		}
		admin, err := adminFor(cmd, *login)
		if err != nil {
			return err
		}
		agent.Name, agent.WithApproval, agent.Allow = args[0], capabilityList(*withApproval), capabilityList(*allow)
		if *recipeName != "" {
			if agent, err = agent.Following(*recipeName); err != nil {
				return usagef("--recipe: %v", err)
			}
		}
		placed, err := a.operator().AddAgent(cmd.Context(), actor(), agent, admin)
		if err != nil {
			return err
		}
		if placed.Changed {
			printf(cmd, "Added %s to %s, with the role %s and %s.", agent.Name, a.configPath, agent.Role, budgetsOf(placed.Agent))
		} else {
			printf(cmd, "%s has %s already, and its user works.", a.configPath, agent.Name)
		}
		if agent.Connect {
			printConnectable(cmd, placed.Config, agent.Name)
		}
		if err := a.reportPlaced(cmd, placed); err != nil {
			return err
		}
		if agent.Connect {
			return printHowToConnect(cmd, placed.Config)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "\nNext:\n  TOKEN=$(%s token issue %s)\n", a.program(cmd), shellWord(agent.Name))
		return nil
	}
	return cmd
}

func agentProvisionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "provision NAME {--admin LOGIN | --wp-cli}",
		Short: "Give an agent that borrows a user one of its own",
		Long: `Create the WordPress user agent-NAME with a role that equals the agent's ceiling,
and have the agent act as it. If no role does, say what differs. --wp-cli prints
the commands that make such a role, and changes nothing.

` + adminPasswordHelp,
		Example: `  gateway agent provision drafter --admin admin
  gateway agent provision drafter --wp-cli`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeAgent,
	}
	login := adminFlag(cmd)
	wpCLI := cmd.Flags().Bool("wp-cli", false, "print the WP-CLI commands that make a role of exactly the ceiling")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *wpCLI:
			return a.printRoleCommands(cmd, args[0])
		case *login == "":
			return usagef("give --admin LOGIN, or --wp-cli")
		}
		return a.provision(cmd, args[0], *login)
	}
	return cmd
}

func (a *app) provision(cmd *cobra.Command, name, login string) error {
	admin, err := adminFor(cmd, login)
	if err != nil {
		return err
	}
	_, before, err := a.loadAgent(config.LoadWithoutCredentials, name)
	if err != nil {
		return err
	}
	placed, err := a.operator().ProvisionAgent(cmd.Context(), actor(), name, admin)
	if errors.Is(err, operator.ErrNoRole) {
		return fmt.Errorf("%w\nChange the ceiling in %s, or make a role of exactly it with the commands that this prints:\n  %s agent provision %s --wp-cli",
			err, a.configPath, a.program(cmd), shellWord(name))
	} else if err != nil {
		return err
	}
	after := placed.Agent
	printf(cmd, "%s acts as %s, who has the role %s. Its ceiling is as it was, and its tokens go on working.", name, after.User, placed.User.Roles[0])
	if before.Budgets == nil {
		printf(cmd, "It had no budget, and now has %s in %s.", budgetsOf(after), a.configPath)
	}
	if before.User != after.User {
		printf(cmd, "What it wrote until now still belongs to %s. To let it edit that as its own, change the author in WordPress.", before.User)
		printf(cmd, "Once no agent and no undo needs %s, remove that user from %s and revoke its application password.", before.User, a.configPath)
	}
	return a.reportPlaced(cmd, placed)
}

func (a *app) printRoleCommands(cmd *cobra.Command, name string) error {
	role, commands, err := a.operator().RoleCommands(cmd.Context(), actor(), name)
	if err != nil {
		return err
	}
	for _, words := range commands {
		for i := range words {
			words[i] = shellWord(words[i])
		}
		printf(cmd, "%s", strings.Join(words, " "))
	}
	notef(cmd, "")
	notef(cmd, "Run these in the site's folder. If the role is left from an earlier ceiling, first run: wp role delete %s", shellWord(role))
	notef(cmd, "Then give the agent a user with that role:")
	notef(cmd, "  %s", a.provisionLine(cmd, name))
	return nil
}

func (a *app) provisionLine(cmd *cobra.Command, agent string) string {
	return fmt.Sprintf("%s agent provision %s --admin LOGIN", a.program(cmd), shellWord(agent))
}

func siteCommand(a *app) *cobra.Command {
	return group(&cobra.Command{
		Use:     "site",
		Short:   "Add a site, or let its editors sign in",
		Example: "  gateway site add shop --url https://shop.example.com",
	}, siteAddCommand(a), siteSetCommand(a))
}

func siteAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME --url URL",
		Short: "Add a site, and leave the existing agents working",
		Long: `Add a site to the configuration. It needs no password, and creates nothing on the
site. Agents that relied on there being only one site are given its name.`,
		Example: "  gateway site add shop --url https://shop.example.com",
		Args:    takes("NAME"),
	}
	var connection starter.Connection
	finish := connectionFlags(cmd, &connection)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if connection.URL == "" {
			return usagef("give --url")
		}
		if err := finish(); err != nil {
			return err
		}
		draft, err := connection.Validate()
		if err != nil {
			return asUsage(err)
		}
		changed, err := a.operator().AddSite(cmd.Context(), actor(), args[0], connection)
		if err != nil {
			return err
		}
		if changed {
			printf(cmd, "%s now has the site %s, at %s. Nothing was created there.", a.configPath, args[0], connection.URL)
		} else {
			printf(cmd, "%s has the site %s already.", a.configPath, args[0])
		}
		if err := starter.Reach(cmd.Context(), draft); err != nil {
			notef(cmd, "warning: %v", err)
			notef(cmd, "To correct the address, run this command again.")
		}
		if err := a.awaitReload(cmd); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "\nNext:\n  %s agent add NAME --role ROLE --site %s --admin LOGIN\n", a.program(cmd), shellWord(args[0]))
		return nil
	}
	return cmd
}

func adminFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("admin", "", "the `LOGIN` of a WordPress administrator, who creates the user")
}

func adminFor(cmd *cobra.Command, login string) (operator.Admin, error) {
	login = strings.TrimSpace(login)
	return operator.Admin{
		Login: login,
		Password: func() (string, error) {
			if password := os.Getenv(starter.PasswordVariable); password != "" {
				// In a configuration that borrows a user, the variable may well hold that user's password.
				notef(cmd, "Taking the password of %s from %s.", login, starter.PasswordVariable)
				return password, nil
			}
			return askPassword(cmd, login)
		},
		Tell: func(sentence string) { printf(cmd, "%s", sentence) },
	}, checkLogin("--admin", login)
}

func budgetsOf(agent *config.Agent) string {
	if len(agent.Budgets) != 1 {
		return text.Count(len(agent.Budgets), "budget")
	}
	return fmt.Sprintf("a budget of %s in %s", text.Count(agent.Budgets[0].Limit, "write"), text.Duration(agent.Budgets[0].Per))
}

// reportPlaced ends a command that has given an agent its user.
func (a *app) reportPlaced(cmd *cobra.Command, placed *operator.Placed) error {
	printf(cmd, "Its password is in %s, which only you can read. The administrator's was not kept.", placed.PasswordFile)
	for _, warning := range placed.Warnings {
		notef(cmd, "warning: %s", warning)
	}
	warnOfUser(cmd, placed.Agent, placed.User)
	if state, err := config.LoadState(a.configPath); err == nil && state.InPostgres() {
		notef(cmd, "Give %s and that password's file to every replica.", a.configPath)
	}
	return a.awaitReload(cmd)
}

// warnOfUser speaks of a new user that holds more than its maker may think.
func warnOfUser(cmd *cobra.Command, agent *config.Agent, user principal.WordPressUser) {
	standing := operator.StandingOf(agent, &user)
	if standing.Kind != operator.OwnUser {
		notef(cmd, "warning: %s %s", standing.Why, operator.BorrowingCost)
	}
	if slices.Contains(standing.Alone, "manage_options") {
		notef(cmd, "warning: %s holds manage_options, as an administrator does. Prefer a smaller role.", agent.Name)
	}
	if held := agent.PrincipalAs(user).ApprovalHeld(); held != "" {
		notef(cmd, "The role holds %s, which needs approval. So every write of %s through a plugin that has no rule waits for a person.", held, agent.Name)
	}
}

// awaitReload lets a command end only when a running gateway serves what it has written.
func (a *app) awaitReload(cmd *cobra.Command) error {
	running, err := server.AwaitReload(cmd.Context(), a.configPath)
	if err != nil {
		return fmt.Errorf("%s has been written, but the running gateway does not serve it: %w", a.configPath, err)
	}
	if running {
		printf(cmd, "The running gateway serves it now.")
	}
	return nil
}
