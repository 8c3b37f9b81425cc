package ceilingmap

import (
	"reflect"
	"testing"

	"wp-agent-gateway/test/docstest"
)

func TestTheManualHasARowForEveryKeyOfAPackAndNoOther(t *testing.T) {
	docstest.Read(t, "docs/reference/plugins.md").Section(t, "Rule packs").WantRows(t, keys("", reflect.TypeFor[Pack]()))
}

func keys(prefix string, section reflect.Type) (names []string) {
	entries := map[string]string{"routes": "routes[].", "abilities": "abilities.NAME.", "fields": "fields.NAME.", "meta": "meta.KEY.", "post_types": "post_types.NAME.",
		"objects": "objects.NAME."}
	for field := range section.Fields() {
		if key := field.Tag.Get("yaml"); entries[key] != "" {
			names = append(names, keys(entries[key], field.Type.Elem())...)
		} else {
			names = append(names, prefix+key)
		}
	}
	return names
}
