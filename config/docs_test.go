package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheSamplesLoadWithoutWarnings(t *testing.T) {
	t.Setenv("WP_APP_PASSWORD", "abcd efgh")
	_, sample, _ := strings.Cut(read(t, "../docs/configuration.md"), "```yaml\n")
	sample, _, _ = strings.Cut(sample, "```")
	for _, text := range []string{read(t, "../gateway.example.yaml"), sample} {
		c := mustLoad(t, text)
		wantWarnings(t, c.Warnings)
		equal(t, "first grant", c.Agents["writer"].Grant[0], "edit_posts")
	}
}

func TestTheManualNamesEveryKeyAndItsDefault(t *testing.T) {
	manual := read(t, "../docs/configuration.md")
	var walk func(section reflect.Type, prefix string)
	walk = func(section reflect.Type, prefix string) {
		for _, f := range fieldsOf(section) {
			inner := section.Field(f.index).Type
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Map || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			switch {
			case inner == reflect.TypeFor[Site]() || inner == reflect.TypeFor[Agent]():
				walk(inner, "") // these have tables of their own
			case inner.Kind() == reflect.Struct && !f.secret:
				walk(inner, prefix+f.key+`(\[\]|\.[A-Z]+)?\.`)
			default:
				fallback := regexp.QuoteMeta(strings.ReplaceAll(f.fallback, ",", ", "))
				for _, key := range keysOf([]field{f}) {
					if row := "(?m)^\\| [^|]*`" + prefix + key + "`[^|]*\\|[^|]*" + fallback; !regexp.MustCompile(row).MatchString(manual) {
						t.Errorf("no row for %s%s with the default %q", prefix, key, f.fallback)
					}
				}
			}
		}
	}
	walk(reflect.TypeFor[Config](), "")
}
