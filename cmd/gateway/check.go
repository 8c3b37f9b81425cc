package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/doctor"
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

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test each site and credential, and name each fault and its remedy",
		Long:  "Test each site and credential, and compare the rules with what the site has. It changes nothing. Only a fault fails it.",
		Example: `  gateway doctor
  gateway doctor --all
  gateway doctor --json`,
		Args: takes(),
	}
	asJSON := jsonFlag(cmd)
	all := cmd.Flags().Bool("all", false, "print each finding's whole list")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(a.configPath)
		if err != nil {
			return err
		}
		levels, anyIsCut := map[doctor.Level]int{}, false
		for _, finding := range doctor.Examine(cmd.Context(), cfg) {
			levels[finding.Level]++
			if !*asJSON {
				printFinding(cmd, finding, *all)
				anyIsCut = anyIsCut || !*all && isLong(finding)
			} else if err := printJSON(cmd.OutOrStdout(), finding); err != nil {
				return err
			}
		}
		if anyIsCut {
			printf(cmd, `"gateway doctor --all" prints the whole lists.`)
		}
		if !*asJSON {
			printf(cmd, "%s, %s, %s", text.Count(levels[doctor.Fault], "fault"), text.Count(levels[doctor.Warning], "warning"), text.Count(levels[doctor.Note], "note"))
		}
		if levels[doctor.Fault] > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}

// isLong reports whether a finding's list is left out without --all, for its count.
func isLong(f doctor.Finding) bool { return len(strings.Join(f.Items, ", ")) > 40 }

func printFinding(cmd *cobra.Command, f doctor.Finding, all bool) {
	level := string(f.Level)
	if f.Level == doctor.Fault || f.Level == doctor.Warning {
		level = strings.ToUpper(level)
	}
	about := slices.DeleteFunc([]string{f.Site, "user " + f.User, "agent " + f.Agent}, func(part string) bool {
		return part == "" || strings.HasSuffix(part, " ")
	})
	message := f.Message
	if !all && isLong(f) {
		message += fmt.Sprintf(" (%d)", len(f.Items))
	} else if !all && len(f.Items) > 0 {
		message += " (" + strings.Join(f.Items, ", ") + ")"
	}
	printf(cmd, "%-8s %s: %s", level, cmp.Or(strings.Join(about, ", "), "configuration"), message)
	for _, item := range f.Items {
		if all {
			printf(cmd, "%10s %s", "", item)
		}
	}
	if f.Remedy != "" {
		printf(cmd, "%8s Remedy: %s", "", f.Remedy)
	}
}
