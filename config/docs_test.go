package config

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"wp-agent-gateway/test/docstest"
)

// keyRows returns the default and the meaning of each key in the reference, by its full name.
func keyRows(t *testing.T) map[string][]string {
	t.Helper()
	page := docstest.Read(t, "docs/reference/configuration.md")
	placeholder := regexp.MustCompile(`\b(LOGIN|KEY)\b`)
	rows := map[string][]string{}
	for heading, prefix := range map[string]string{
		"Listeners and state": "", "Sites": "sites.NAME.", "Agents": "agents.NAME.", "Issuers": "issuers.NAME.",
		"OAuth": "", "Limits": "", "The audit log": "", "Approvals, undo and webhooks": "",
	} {
		for key, row := range page.Section(t, heading).Rows() {
			rows[prefix+placeholder.ReplaceAllString(key, "NAME")] = row
		}
	}
	return rows
}

func TestTheManualNamesEveryKeyAndItsDefaultAndNoOther(t *testing.T) {
	rows := keyRows(t)
	var walk func(typ reflect.Type, f field, name, inner string)
	walk = func(typ reflect.Type, f field, name, inner string) {
		switch kind := typ.Kind(); {
		case kind == reflect.Pointer:
			walk(typ.Elem(), f, name, inner)
		case kind == reflect.Map:
			walk(typ.Elem(), f, name, name+".NAME.")
		case kind == reflect.Slice:
			walk(typ.Elem(), f, name, name+"[].")
		case kind == reflect.Struct && !f.secret:
			for _, f := range fieldsOf(typ) {
				for _, key := range keysOf([]field{f}) {
					walk(typ.Field(f.index).Type, f, inner+key, inner+key+".")
				}
			}
		case rows[name] == nil:
			t.Errorf("no row for %s", name)
		default:
			stated := strings.ReplaceAll(strings.Trim(rows[name][0], "`[]"), ", ", ",")
			if f.fallback != "" && stated != f.fallback || f.required && stated != "required" {
				t.Errorf("the row for %s gives the default %q, but its tags say %+v", name, stated, f)
			}
			delete(rows, name)
		}
	}
	walk(reflect.TypeFor[Config](), field{}, "", "")
	for name := range rows {
		t.Errorf("there is a row for %s, which is no key", name)
	}
}
