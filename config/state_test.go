package config

import (
	"strings"
	"testing"
)

func withPostgres(url string) string {
	return base + `state: {secret: "` + strings.Repeat("A", 43) + `=", postgres: "` + url + `"}`
}

func TestAnUncheckedConnectionToARemoteDatabaseIsAWarning(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for url, warns := range map[string]bool{
		"postgres://u:p@db.example.com/g":                            false,
		"postgresql://localhost/g?host=db.example.com&sslmode=allow": true,
		"postgres://u:p@db.example.com/g?sslmode=disable":            true,
		"postgres://u:p@db.example.com/g?sslmode=prefer":             true,
		"postgres://u:p@db.example.com/g?sslmode=verify-full":        false,
		"postgres://u:p%40@127.0.0.1:5432/g":                         false,
		"postgres:///g?host=/run/postgresql":                         false,
	} {
		if warnings := mustLoad(t, withPostgres(url)).Warnings; (len(warnings) > 0) != warns {
			t.Errorf("%s: warnings %v", url, warnings)
		}
	}
}

func TestAURLWhosePasswordCouldBeMisreadIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, url := range []string{
		"postgres://u:x@hunter2@db/g", "postgres://u:12/hunter2@db/g", "postgres://u:12?hunter2@db/g", "postgres://u:#hunter2@db/g",
		"postgres://u:%hunter2@db/g", "mysql://u:hunter2@db/g", "host=db password=hunter2",
	} {
		if _, err := Load(write(t, withPostgres(url))); err == nil || !strings.Contains(err.Error(), "not a URL like") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
