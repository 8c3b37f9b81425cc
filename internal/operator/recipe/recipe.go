// Package recipe holds the ready-made agents of docs/reference/recipes.md. Each is a stock role, narrowed by approval and policies.
package recipe

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/internal/text/nearest"
)

//go:embed *.yaml
var files embed.FS

// Recipe is an agent's settings, but for its site and its user.
type Recipe struct {
	// YAML is all of them. The other fields are those that a command can add to.
	YAML         string   `yaml:"-"`
	Role         string   `yaml:"role"`
	WithApproval []string `yaml:"grant_with_approval"`
	Tools        struct {
		Allow []string `yaml:"allow"`
	} `yaml:"tools"`
}

// Names lists the recipes.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml")
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".yaml")
	}
	return names
}

// Named returns a recipe, or an error that says which there are.
func Named(name string) (Recipe, error) {
	source, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return Recipe{}, fmt.Errorf("there is no recipe named %q; %s", name, nearest.Remedy(name, Names()))
	}
	recipe := Recipe{YAML: string(source)}
	return recipe, yaml.Unmarshal(source, &recipe)
}
