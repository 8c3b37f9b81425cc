package gatewaytest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/wptest"
)

// Reply is the gateway's answer.
type Reply wptest.Reply

func (r Reply) String() string { return fmt.Sprintf("status %d, %.600s", r.Status, r.Body) }

// Get follows a dotted path of names and indexes into the body. It returns nil where there is nothing.
func (r Reply) Get(path string) any {
	var value any
	if json.Unmarshal(r.Body, &value) != nil {
		return nil
	}
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if value = nil; err == nil && i < len(container) {
				value = container[i]
			}
		default:
			return nil
		}
	}
	return value
}

// Text is Get, printed. Nothing prints as "".
func (r Reply) Text(path string) string {
	switch value := r.Get(path).(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// Reason is the reason of a refusal, or "".
func (r Reply) Reason() enforce.Reason { return enforce.Reason(r.Text("data.denial.reason")) }

// Column is the Text of one field of each entry of the list at a path.
func (r Reply) Column(path, field string) (values []string) {
	entries, _ := r.Get(path).([]any)
	for i := range entries {
		values = append(values, r.Text(fmt.Sprintf("%s.%d.%s", path, i, field)))
	}
	return values
}

// WantFields checks the Text at each path.
func (r Reply) WantFields(t testing.TB, fields map[string]string) {
	t.Helper()
	for path, want := range fields {
		if got := r.Text(path); got != want {
			t.Errorf("%s is %q, want %q, in %v", path, got, want, r)
		}
	}
}
