package twin

import (
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var (
	//go:embed testdata/activate.php
	activatePHP string
	//go:embed testdata/plugins.php
	pluginsPHP string
)

// addPlugins activates a folder's plugins and seeds them. The site gains their capabilities, and the folder's rules.yaml.
func (s *seeded) addPlugins(t *testing.T, dir string) {
	t.Helper()
	rules, err := os.ReadFile(filepath.Join(dir, "rules.yaml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	s.rules += "\n" + string(rules)

	before := s.administratorHolds(t)
	s.activate(t, s.InstallPlugins(t, dir))
	// A plugin often finishes its set-up in the first requests.
	s.warmUp(t)
	s.Direct(t, "administrator", "POST", "/wp-json/wp/v2/settings", "{}")
	s.script(t, pluginsPHP, s.values, &s.values)
	s.capabilities = slices.Concat(s.capabilities, subtract(s.administratorHolds(t), before))
}

// activate tries a plugin again as long as another succeeded, since one may require another.
func (s *seeded) activate(t *testing.T, names []string) {
	t.Helper()
	for len(names) > 0 {
		refusals := map[string]string{}
		for _, name := range names {
			var refusal string
			if s.script(t, activatePHP, name, &refusal); refusal != "" {
				refusals[name] = refusal
			}
		}
		if len(refusals) == len(names) {
			t.Fatalf("WordPress does not activate these plugins: %q", refusals)
		}
		names = slices.Sorted(maps.Keys(refusals))
	}
}

func (s *seeded) administratorHolds(t *testing.T) []string {
	t.Helper()
	var capabilities []string
	s.script(t, `echo json_encode(array_keys(array_filter(get_role('administrator')->capabilities)));`, nil, &capabilities)
	return capabilities
}
