package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/nearest"
)

// choose is the remedy for a name that is not among the known ones.
func choose(typed string, known []string) string {
	if name, ok := nearest.Name(typed, known); ok {
		return fmt.Sprintf("did you mean %q?", name)
	}
	if len(known) == 0 {
		return "there are none"
	}
	return "use one of " + strings.Join(known, ", ")
}

func agentNames(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Agents)) }

// findAgent returns the named agent, or an error that suggests another.
func findAgent(cfg *config.Config, name string) (*config.Agent, error) {
	if agent, ok := cfg.Agents[name]; ok {
		return agent, nil
	}
	return nil, fmt.Errorf("%s has no agent named %q; %s", cfg.Path, name, choose(name, agentNames(cfg)))
}

// completeAgent lets a shell complete a first argument that names an agent.
func (a *app) completeAgent(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.LoadWithoutSitePasswords(a.configPath)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return agentNames(cfg), cobra.ShellCompDirectiveNoFileComp
}
