package metrics

import (
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"wp-agent-gateway/test/docstest"
)

func everyDescription() <-chan *prometheus.Desc {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		m := New("dev")
		m.Watch(nil)
		m.WatchHealth(nil)
		m.registry.Describe(descriptions)
	}()
	return descriptions
}

func TestTheManualGivesEachSeriesItsLabels(t *testing.T) {
	rows := docstest.Read(t, "docs/reference/metrics.md").Section(t, "Series").Rows()
	parts := regexp.MustCompile(`fqName: "(gateway_\w+)".*constLabels: \{(\w*).*variableLabels: \{(.*)\}\}`)
	for description := range everyDescription() {
		if match := parts.FindStringSubmatch(description.String()); match != nil && rows[match[1]] != nil {
			if stated := strings.Join(docstest.Names(rows[match[1]][1]), ","); stated != match[2]+match[3] {
				t.Errorf("%s has the labels %q, not %q", match[1], match[2]+match[3], stated)
			}
			delete(rows, match[1])
		}
	}
	if len(rows) > 0 {
		t.Errorf("these rows were not compared: %v", rows)
	}
}
