package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"wp-agent-gateway/internal/keylock"
)

const (
	// pollConnections is one for revocations and one for suspensions.
	pollConnections = 2
	connectTimeout  = 5 * time.Second
	// longestSilence is how long a connection waits for the server before it counts as lost.
	longestSilence = 10 * time.Second
)

// sessionSettings hold whatever the server's defaults are. The first lets a writer see what the one
// before it wrote. The second takes the writer's turn from a replica that has vanished in mid-write.
const sessionSettings = `
	SET default_transaction_isolation = 'read committed';
	SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// OpenPostgres opens the PostgreSQL database at url, and creates its tables or brings them up to date.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	settings, err := pgx.ParseConfig(url)
	if err != nil {
		// The error itself quotes the URL, and hides the password only where it can find it.
		return nil, errors.New("state.postgres cannot be used: check its parameters, such as sslmode, and that the files which they name can be read")
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	settings.RuntimeParams["application_name"] = cmp.Or(settings.RuntimeParams["application_name"], "wp-agent-gateway")
	settings.DialFunc = dialImpatiently
	// A standby would answer every poll, however far behind it was.
	settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	connector := textConnector{stdlib.GetConnector(*settings, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}))}
	engine := &postgres{locks: advisoryLocks{settings: settings, most: mostLocks}}
	s, err := start(ctx, pool(connector, openConnections), pool(connector, pollConnections), engine)
	if err != nil {
		return nil, fmt.Errorf("open the PostgreSQL database %q on %s: %w", settings.Database, settings.Host, err)
	}
	return s, nil
}

func pool(connector driver.Connector, connections int) *sql.DB {
	db := sql.OpenDB(connector)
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

func dialImpatiently(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// impatientConn bounds every wait for a server that has gone silent, even in a call
// whose context never ends. It leaves deadlines alone, because pgx cancels by them.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error)  { return c.await(c.Conn.Read, p) }
func (c impatientConn) Write(p []byte) (int, error) { return c.await(c.Conn.Write, p) }

func (c impatientConn) await(transfer func([]byte) (int, error), p []byte) (int, error) {
	watchdog := time.AfterFunc(longestSilence, func() { _ = c.Close() })
	n, err := transfer(p)
	if !watchdog.Stop() {
		err = fmt.Errorf("the database did not answer for %s", longestSilence)
	}
	return n, err
}

// textConnector's connections replace NUL and invalid UTF-8 in text with U+FFFD, since PostgreSQL refuses both.
type textConnector struct{ driver.Connector }

func (c textConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return textConn{conn.(*stdlib.Conn)}, nil
}

type textConn struct{ *stdlib.Conn }

func (textConn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
	if text, ok := arg.Value.(string); ok {
		arg.Value = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	}
	return err
}
