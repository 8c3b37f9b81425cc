package tools

import (
	"slices"
	"strings"
	"sync"
)

var catalog = sync.OnceValue(func() []*Tool {
	all := slices.Concat(
		postReaders(), postWriters(), termTools(), mediaTools(), commentTools(), contentTools(),
		briefingTools(), ownRecordTools(), productTools(), revenueTools(),
	)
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
