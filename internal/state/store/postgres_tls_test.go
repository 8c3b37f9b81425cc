package store

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
)

func TestPlainTextToAnotherMachineMustBeAskedFor(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	t.Setenv("PGHOST", "db.example.com")
	for url, want := range map[string]bool{
		"postgres://u:p@db.example.com/g":              false,
		"postgres://u:p@a.example.com,b.example.com/g": false,
		"postgresql://localhost/g?host=db.example.com": false,
		"postgres:///g": false,
		"postgres://u:p@db.example.com/g?sslmode=prefer": true,
		"postgres://db.example.com/g?sslmode=disable":    true,
		"postgres://u:p@127.0.0.1:5432/g":                true,
		"postgres://localhost/g":                         true,
	} {
		settings, err := postgresSettings(url)
		testkit.Must(t, err)
		isPlain := func(f *pgconn.FallbackConfig) bool { return f.TLSConfig == nil }
		if got := settings.TLSConfig == nil || slices.ContainsFunc(settings.Fallbacks, isPlain); got != want {
			t.Errorf("%s may be in plain text: %t, want %t", url, got, want)
		}
	}
}

func TestADatabaseWithoutTLSIsRefusedWithTheRemedy(t *testing.T) {
	url := strings.Replace(pgtest.URL(t), "sslmode=disable", "sslmode=require", 1)
	if _, err := OpenPostgres(t.Context(), url); err == nil || !strings.Contains(err.Error(), "add sslmode=disable") {
		t.Errorf("got %v", err)
	}
}

func TestTheCertificateOfAnotherMachineIsVerifiedUnlessAModeIsNamed(t *testing.T) {
	for _, row := range []struct {
		url, environment string
		// verified has the name that each attempt checks the certificate for, or "-" if it checks none.
		verified string
	}{
		{"postgres://db.example.com/g", "", "db.example.com"},
		{"postgres://192.0.2.1/g", "", "192.0.2.1"},
		{"postgres://a.example.com,localhost,b.example.com/g", "", "a.example.com - - b.example.com"},
		{"postgres://db.example.com/g?sslnegotiation=direct", "", "db.example.com"},
		{"postgres://db.example.com/g?sslmode=", "disable", "db.example.com"},
		{"postgres://db.example.com/g?sslmode=require", "", "-"},
		{"postgres://db.example.com/g", "require", "-"},
		{"postgres://127.0.0.1/g", "", "- -"},
		{"postgres:///g?host=/run/postgresql", "", "-"},
	} {
		t.Setenv("PGSSLMODE", row.environment)
		settings, err := postgresSettings(row.url)
		testkit.Must(t, err)
		var names []string
		for _, attempt := range append([]*pgconn.FallbackConfig{{TLSConfig: settings.TLSConfig}}, settings.Fallbacks...) {
			if attempt.TLSConfig == nil || attempt.TLSConfig.InsecureSkipVerify {
				names = append(names, "-")
			} else {
				names = append(names, attempt.TLSConfig.ServerName)
			}
		}
		testkit.Equal(t, row.url, strings.Join(names, " "), row.verified)
	}
}

func TestAnUntrustedCertificateIsRefusedWithTheRemedy(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	dir := t.TempDir()
	port := serveHandshakes(t, got(certs.SelfSigned(dir, []string{"db.test"})))
	root := "?sslrootcert=" + certs.SelfSignedPath(dir)
	for _, row := range []struct{ host, query, want string }{
		{"db.test", "", "unknown authority; in state.postgres, add sslrootcert=FILE"},
		{"other.test", root, "not other.test; in state.postgres, add sslrootcert=FILE"},
		{"db.test", root, handshakeDone},
		{"db.test", "?sslmode=require", handshakeDone},
	} {
		settings := got(postgresSettings(fmt.Sprintf("postgres://u@%s:%d/g%s", row.host, port, row.query)))
		settings.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
		_, err := pgx.ConnectConfig(t.Context(), settings)
		testkit.WantError(t, cannotOpen(settings, err), row.want)
	}
}

const handshakeDone = "the handshake is done"

// serveHandshakes plays a PostgreSQL server on loopback as far as TLS, and then refuses with handshakeDone.
func serveHandshakes(t *testing.T, settings *tls.Config) (port int) {
	listener := got(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = pgproto3.NewBackend(conn, conn).ReceiveStartupMessage() // the request for TLS
			_, _ = conn.Write([]byte("S"))
			secured := tls.Server(conn, settings)
			backend := pgproto3.NewBackend(secured, secured)
			_, _ = backend.ReceiveStartupMessage()
			backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Message: handshakeDone})
			_ = backend.Flush()
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
