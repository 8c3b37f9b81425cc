package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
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

// OpenPostgres opens the PostgreSQL database at url, and creates its tables or brings them up to date.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	settings, err := postgresSettings(url)
	if err != nil {
		return nil, err
	}
	s := newPostgres(settings)
	if err := s.upToDate(ctx); err != nil {
		return nil, cannotOpen(settings, err)
	}
	return s, nil
}

// InstalledInPostgres reports whether the database at url holds an installation, and changes nothing in it.
func InstalledInPostgres(ctx context.Context, url string) (bool, error) {
	settings, err := postgresSettings(url)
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
	return fmt.Errorf("open the PostgreSQL database %q on %s: %w", settings.Database, settings.Host, cause)
}

func postgresSettings(url string) (*pgx.ConnConfig, error) {
	settings, err := pgx.ParseConfig(url)
	if err != nil {
		// The error itself quotes the URL, and hides the password only where it can find it.
		return nil, errors.New("state.postgres cannot be used: check its parameters, such as sslmode, and that the files which they name can be read")
	}
	if !namesSSLMode(url) {
		// The driver would fall back to plain text, and anyone on the way could make it do so.
		settings.Fallbacks = slices.DeleteFunc(settings.Fallbacks, func(f *pgconn.FallbackConfig) bool {
			return f.TLSConfig == nil && !isThisMachine(f.Host)
		})
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	settings.RuntimeParams["application_name"] = cmp.Or(settings.RuntimeParams["application_name"], "wp-agent-gateway")
	// A standby would answer every poll, however far behind it was.
	settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return settings, nil
}

func namesSSLMode(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	return strings.Contains("&"+query, "&sslmode=") || os.Getenv("PGSSLMODE") != ""
}

func isThisMachine(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasPrefix(host, "/") || err == nil && ip.IsLoopback()
}

func newPostgres(settings *pgx.ConnConfig) *Store {
	timed := settings.Copy()
	timed.DialFunc = dialWithWatchdog
	untimed := pool(settings, 1) // TCP's keep-alives still find a server that has vanished.
	untimed.SetMaxIdleConns(0)
	engine := &postgres{locks: advisoryLocks{settings: timed, most: mostLocks}}
	return newStore(engine, pool(timed, openConnections), pool(timed, pollConnections), untimed)
}

func pool(settings *pgx.ConnConfig, connections int) *sql.DB {
	db := sql.OpenDB(textConnector{stdlib.GetConnector(*settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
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
