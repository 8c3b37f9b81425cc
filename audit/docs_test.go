package audit

import (
	"reflect"
	"strings"
	"testing"

	"wp-agent-gateway/test/docstest"
)

func TestTheManualHasARowForEveryFieldAndNoOther(t *testing.T) {
	var names []string
	for field := range reflect.TypeFor[Record]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	docstest.Read(t, "docs/reference/audit.md").Section(t, "Fields").WantRows(t, names)
}
