package ceilingmap

import (
	"slices"
)

// HasFieldRule reports whether the operator or a pack names a plugin's parameter on core's routes.
func (m *Map) HasFieldRule(param string) bool {
	return slices.ContainsFunc(append(m.rules.packs(), m.rules.settings.Own), func(pack Pack) bool {
		return len(matching(pack.Fields, param)) > 0
	})
}
