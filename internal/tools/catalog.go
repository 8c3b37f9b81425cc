package tools

import "slices"

// All returns the built-in tools, by name.
func All() []*Tool { return nil }

// Named returns the tool that the configuration knows by that name, or nil.
func Named(name string) *Tool {
	if at := slices.IndexFunc(All(), func(t *Tool) bool { return t.Name == name }); at >= 0 {
		return All()[at]
	}
	return nil
}
