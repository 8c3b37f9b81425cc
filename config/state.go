package config

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// InPostgres reports whether the state is kept in PostgreSQL.
func (s State) InPostgres() bool { return s.Postgres.Reveal() != "" }

// AuditDir is the directory of the audit log, which package audit reads.
func (s State) AuditDir() string { return filepath.Join(s.Dir, "audit") }

func (s State) check(r *report, at *place) {
	if s.Secret.Reveal() != "" {
		if raw, err := base64.StdEncoding.DecodeString(s.Secret.Reveal()); err != nil || len(raw) != 32 {
			r.fail(secretPlace(at, "secret"), `not 32 bytes in base64; make one with "openssl rand -base64 32"`)
		}
	}
	if !s.InPostgres() {
		return
	}
	if !secretPlace(at, "secret").written {
		r.fail(secretPlace(at, "postgres"), `replicas must share a secret, so set state.secret too: `+
			`to the text of the file "secret" in state.dir if there is one, or else to the output of "openssl rand -base64 32"`)
	}
	checkPostgresURL(r, secretPlace(at, "postgres"), s.Postgres.Reveal())
}

func checkPostgresURL(r *report, at *place, text string) {
	parsed, err := url.Parse(text)
	// A stray @ means that part of the password would be read as a host or a database, which errors name.
	if err != nil || !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") ||
		strings.Count(text, "@") > 1 || strings.Contains(text, "@") && parsed.User == nil {
		r.fail(at, "not a URL like postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full; percent-encode any of @ / ? # %% in the user and the password")
		return
	}
	host := cmp.Or(parsed.Query().Get("host"), parsed.Hostname())
	local := host == "" || strings.HasPrefix(host, "/") || isLoopback(host)
	mode := cmp.Or(parsed.Query().Get("sslmode"), os.Getenv("PGSSLMODE"), "verify-full") // The last is the store's default.
	if !local && !slices.Contains([]string{"require", "verify-ca", "verify-full"}, mode) {
		r.warn(at, "the connection to the database may be in plain text; add sslmode=verify-full to the URL")
	}
}
