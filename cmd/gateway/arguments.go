package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text/nearest"
)

func agentNames(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Agents)) }

// loadAgent finds an agent in the configuration as load reads it.
func (a *app) loadAgent(load func(path string) (*config.Config, error), name string) (*config.Config, *config.Agent, error) {
	cfg, err := load(a.configPath)
	if err != nil {
		return nil, nil, err
	}
	agent, err := operator.FindAgent(cfg, name)
	return cfg, agent, err
}

// lookForAgent finds a mistyped name, provided that the configuration loads.
func (a *app) lookForAgent(name string) (loaded bool, unknown error) {
	cfg, err := config.LoadWithoutCredentials(a.configPath)
	if err != nil {
		return false, nil
	}
	_, err = operator.FindAgent(cfg, name)
	return true, err
}

// noteUnknownAgent keeps a typo from reading as a clean record. It is no error: the log outlives an agent.
func (a *app) noteUnknownAgent(cmd *cobra.Command, name string) {
	if name == "" {
		return
	}
	if _, unknown := a.lookForAgent(name); unknown != nil {
		notef(cmd, "warning: %v", unknown)
	}
}

// noteUnknownSite is noteUnknownAgent for a site.
func (a *app) noteUnknownSite(cmd *cobra.Command, name string) {
	if cfg, err := config.LoadWithoutCredentials(a.configPath); name != "" && err == nil && cfg.Sites[name] == nil {
		notef(cmd, "warning: %s has no site named %q; %s", a.configPath, name, nearest.Remedy(name, slices.Sorted(maps.Keys(cfg.Sites))))
	}
}

// completeAgent lets a shell complete a first argument that names an agent.
func (a *app) completeAgent(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.LoadWithoutCredentials(a.configPath)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return agentNames(cfg), cobra.ShellCompDirectiveNoFileComp
}
