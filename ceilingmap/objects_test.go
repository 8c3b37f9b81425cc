package ceilingmap

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/wptest"
	"wp-agent-gateway/wprest/routing"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

func TestEveryFieldOfASiteWithoutPluginsIsCores(t *testing.T) {
	for _, version := range []wptest.Version{wptest.Latest, wptest.V68, wptest.V61} {
		site := wptest.OpenVersion(t, version)
		ask := func(target string) jsontext.Value {
			return site.Direct(t, "administrator", "GET", "/wp-json"+target, "").Body
		}
		rules, err := NewRules(Settings{})
		if err != nil {
			t.Fatal(err)
		}
		d := Description{Index: ask("/?context=help"), Types: []jsontext.Value{ask("/wp/v2/types"), ask("/wp/v2/types?context=edit")}, Taxonomies: []jsontext.Value{ask("/wp/v2/taxonomies")}}
		m, err := New(d, rules)
		if err != nil {
			t.Fatal(err)
		}
		checked := 0
		for _, route := range rawjson.Members(rawjson.At(d.Index, "routes")) {
			kind := m.kindAt(routing.Template(route.Name))
			if kind == nil {
				continue
			}
			want := func(what string, named jsontext.Value, known ...[]string) {
				for _, member := range rawjson.Members(named) {
					if checked++; !slices.Contains(slices.Concat(known...), member.Name) && !strings.Contains(route.Name, "<"+member.Name+">") {
						t.Errorf("WordPress %s: %s has the %s %s", version, route.Name, what, member.Name)
					}
				}
			}
			want("field", rawjson.At(route.Value, "schema", "properties"), kind.fields)
			want("meta key", rawjson.At(route.Value, "schema", "properties", "meta", "properties"), coreMeta)
			for endpoint := range rawjson.Elements(rawjson.At(route.Value, "endpoints")) {
				if !slices.Contains(rawjson.Strings(rawjson.At(endpoint, "methods")), "GET") {
					want("parameter", rawjson.At(endpoint, "args"), kind.fields, kind.params, serverParams)
				}
			}
		}
		if checked < 1000 {
			t.Errorf("WordPress %s: only %d names were checked", version, checked)
		}
	}
}
