package tools

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// families has an exported method for each family of tools, in that family's file.
// The compiler thus gathers them, and no list or registry has to.
type families struct{}

var catalog = sync.OnceValue(func() (all []*Tool) {
	for _, family := range reflect.ValueOf(families{}).Methods() {
		all = append(all, family.Interface().(func() []*Tool)()...)
	}
	slices.SortFunc(all, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	return all
})

// All returns the built-in tools, by name. They are shared, and must not be changed.
func All() []*Tool { return slices.Clone(catalog()) }

// Named returns the tool that the configuration knows by that name, or nil.
func Named(name string) *Tool {
	if at := slices.IndexFunc(catalog(), func(t *Tool) bool { return t.Name == name }); at >= 0 {
		return catalog()[at]
	}
	return nil
}
