package config_test

import (
	"slices"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door/mcp/tools"
)

func TestTheNamesOfTheBuiltInToolsAreTheRealOnes(t *testing.T) {
	var want []string
	for _, tool := range tools.All() {
		want = append(want, tool.Name)
	}
	if !slices.Equal(config.BuiltInTools(), want) {
		t.Errorf("builtInTools in names.go must list %q", want)
	}
}
