package doctor

import (
	"strings"
	"testing"

	"wp-agent-gateway/test/untidy"
)

func TestSignInIsTriedAsFarAsItCanBe(t *testing.T) {
	wp := untidy.Open(t)
	for _, row := range []struct {
		plugin          string
		level           Level
		message, remedy string
	}{
		{``, Note, "people can sign in at http://127.0.0.1:8443/console", "set public_url"},
		{`add_filter('rest_index', function ($index) { $index->data['authentication'] = []; return $index; }, 99);`, Warning, "turned off", "security plugin"},
		{`add_filter('rest_endpoints', fn ($all) => array_filter($all, fn ($route) => !str_contains($route, 'introspect'), ARRAY_FILTER_USE_KEY));`,
			Warning, "introspect", "plugin that restricts"},
	} {
		wp.Plugin(t, "condition", row.plugin)
		f := find(examine(t, wp, setting{site: "sign_in: true"}), "sign_in")
		if f.Level != row.level || !strings.Contains(f.Message, row.message) || !strings.Contains(f.Remedy, row.remedy) {
			t.Errorf("want %s with %q, got %+v", row.level, row.message, f)
		}
	}
}
