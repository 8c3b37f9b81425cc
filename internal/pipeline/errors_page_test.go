package pipeline

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"wp-agent-gateway/test/docstest"
)

func TestTheErrorsPageGivesEveryReasonItsStatus(t *testing.T) {
	section := docstest.Read(t, "docs/reference/errors.md").Section(t, "Reasons")
	rows := section.Rows()
	var reasons []string
	for reason, kind := range kinds {
		reasons = append(reasons, string(reason))
		if row := rows[string(reason)]; row != nil && !strings.HasPrefix(row[0], strconv.Itoa(kind.status)) {
			t.Errorf("%s has the status %d, not %s", reason, kind.status, row[0])
		}
	}
	section.WantRows(t, reasons)
}

func TestTheErrorsPageNamesEveryFieldAndNoOther(t *testing.T) {
	fields := append(jsonFields(reflect.TypeFor[refusalData](), "data."), "code", "message")
	docstest.Read(t, "docs/reference/errors.md").Section(t, "Fields").WantRows(t, fields)
}

func jsonFields(typ reflect.Type, prefix string) (names []string) {
	for field := range typ.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Type.Kind() == reflect.Struct {
			names = append(names, jsonFields(field.Type, prefix+name+".")...)
		} else {
			names = append(names, prefix+name)
		}
	}
	return names
}
