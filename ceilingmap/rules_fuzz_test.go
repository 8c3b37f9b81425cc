package ceilingmap

import (
	"testing"

	"wp-agent-gateway/wprest/routing"
)

func FuzzAPackOpensNothingByOmission(f *testing.F) {
	f.Add([]byte("name: a\nroutes: [{match: GET /a/v1/b, requires: [read]}]\nabilities: {a/b: {requires: []}}\nmeta: {_a: {requires: []}}"))
	f.Add([]byte("name: a\nroutes: [&r {match: GET /a}, *r, null]"))
	f.Fuzz(func(t *testing.T, source []byte) {
		pack, err := ParsePack(source)
		if err != nil {
			return
		}
		if _, err := NewRules(Settings{Packs: []Pack{pack}}); err != nil {
			return
		}
		for _, rule := range pack.Routes {
			if _, err := routing.ParsePattern(rule.Match); err != nil || rule.Requires == nil && len(rule.RequiresAny) == 0 && rule.When == "" && rule.WhenSent == nil {
				t.Errorf("the rule %+v was accepted", rule)
			}
		}
		for key, rule := range pack.Meta {
			if rule.Requires == nil && len(rule.RequiresAny) == 0 {
				t.Errorf("the meta key %q was opened to all", key)
			}
		}
	})
}
