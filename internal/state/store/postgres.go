package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"wp-agent-gateway/internal/state/keylock"
)

const (
	// pollConnections is one for revocations and one for suspensions.
	pollConnections = 2
	connectTimeout  = 5 * time.Second
	undefinedTable  = "42P01"
)

// sessionSettings hold whatever the server's defaults are. The first lets a writer see what the one
// before it wrote. The second takes the writer's turn from a replica that has vanished in mid-write.
const sessionSettings = `
	SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// withoutSync follows sessionSettings on the connections for writes that are [SoonOnDisk].
const withoutSync = `; SET synchronous_commit = off`

// OpenPostgres opens the PostgreSQL database at that URL, and creates its tables or brings them up to date.
func OpenPostgres(ctx context.Context, address string) (*Store, error) {
	settings, err := postgresSettings(address)
	if err != nil {
		return nil, err
	}
	s := newPostgres(settings)
	if err := s.upToDate(ctx); err != nil {
		return nil, cannotOpen(settings, err)
	}
	return s, nil
}

// InstalledInPostgres reports whether the database at that URL holds an installation, and changes nothing in it.
func InstalledInPostgres(ctx context.Context, address string) (bool, error) {
	settings, err := postgresSettings(address)
	if err != nil {
		return false, err
	}
	s := newPostgres(settings)
	defer s.Close()
	id, err := s.InstallationID(ctx)
	if failure, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && failure.Code == undefinedTable {
		return id != "", nil
	}
	return false, cannotOpen(settings, err)
}

func cannotOpen(settings *pgx.ConnConfig, cause error) error {
	if strings.Contains(cause.Error(), "server refused TLS connection") { // the driver has no type for it
		cause = fmt.Errorf("%w; turn TLS on in the database, or add sslmode=disable to state.postgres to accept plain text", cause)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		cause = fmt.Errorf("%w; in state.postgres, add sslrootcert=FILE for a private CA and use a host that the certificate names, "+
			"or set sslmode=require, without sslrootcert, to accept any certificate", cause)
	}
	return fmt.Errorf("open the PostgreSQL database %q on %s: %w", settings.Database, settings.Host, cause)
}

func postgresSettings(address string) (*pgx.ConnConfig, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		// The error itself quotes the URL, and hides the password only where it can find it.
		return nil, errors.New("state.postgres cannot be used: check its parameters, such as sslmode, and that the files which they name can be read")
	}
	if !namesSSLMode(address) {
		verifyOtherMachines(settings)
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	settings.RuntimeParams["application_name"] = cmp.Or(settings.RuntimeParams["application_name"], "wp-agent-gateway")
	// A standby would answer every poll, however far behind it was.
	settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return settings, nil
}

// verifyOtherMachines makes verify-full the default for every host but this machine. The driver's own default
// accepts any certificate and falls back to plain text, so anyone on the way could pose as the database.
func verifyOtherMachines(settings *pgx.ConnConfig) {
	verify := func(host string, secured *tls.Config) {
		if secured != nil && !isThisMachine(host) {
			secured.InsecureSkipVerify, secured.ServerName = false, host
		}
	}
	verify(settings.Host, settings.TLSConfig)
	for _, f := range settings.Fallbacks {
		verify(f.Host, f.TLSConfig)
	}
	settings.Fallbacks = slices.DeleteFunc(settings.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.TLSConfig == nil && !isThisMachine(f.Host)
	})
}

// namesSSLMode reads as the driver does: the URL's last sslmode wins, and an empty one stands for the default.
func namesSSLMode(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	parameters, _ := url.ParseQuery(query) // What cannot be read names no mode.
	if modes := parameters["sslmode"]; len(modes) > 0 {
		return modes[len(modes)-1] != ""
	}
	return os.Getenv("PGSSLMODE") != ""
}

func isThisMachine(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasPrefix(host, "/") || err == nil && ip.IsLoopback()
}

func newPostgres(settings *pgx.ConnConfig) *Store {
	timed := settings.Copy()
	timed.DialFunc = dialWithWatchdog
	untimed := pool(settings, 1, sessionSettings) // TCP's keep-alives still find a server that has vanished.
	untimed.SetMaxIdleConns(0)
	engine := &postgres{locks: advisoryLocks{settings: timed, most: mostLocks}}
	unsynced := pool(timed, unsyncedConnections, sessionSettings+withoutSync)
	return newStore(engine, pool(timed, openConnections, sessionSettings), unsynced, pool(timed, pollConnections, sessionSettings), untimed)
}

func pool(settings *pgx.ConnConfig, connections int, setUp string) *sql.DB {
	db := sql.OpenDB(textConnector{stdlib.GetConnector(*settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, setUp)
		return err
	}))})
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

type postgres struct{ locks advisoryLocks }

func (*postgres) checkInPlace() error      { return nil }
func (*postgres) hasOneWriter() bool       { return false }
func (*postgres) syncSoon()                {} // The server's WAL writer does.
func (*postgres) syncsWell() bool          { return true }
func (p *postgres) keeper() keylock.Keeper { return &p.locks }
func (p *postgres) close()                 { p.locks.close() }

// awaitTurn makes transactions run one at a time, as SQLite's do. Keys of two parts never meet those of advisoryLocks.
func (*postgres) awaitTurn(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(2003853671, 1)`)
	return err
}

var textType, integerType = regexp.MustCompile(`\bTEXT\b`), regexp.MustCompile(`\bINTEGER\b`)

// translate gives columns the meaning that they have in SQLite: text sorts by its bytes, and integers have 64 bits.
func (*postgres) translate(schema string) string {
	return integerType.ReplaceAllString(textType.ReplaceAllString(schema, `TEXT COLLATE "C"`), "BIGINT")
}
