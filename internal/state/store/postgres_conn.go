package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

// longestSilence is how long a connection waits for the server before it counts as lost.
const longestSilence = 10 * time.Second

func dialWithWatchdog(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// watchedConn bounds every wait for a server that has gone silent, even in a call
// whose context never ends. It leaves deadlines alone, because pgx cancels by them.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error)  { return c.await(c.Conn.Read, p) }
func (c watchedConn) Write(p []byte) (int, error) { return c.await(c.Conn.Write, p) }

func (c watchedConn) await(transfer func([]byte) (int, error), p []byte) (int, error) {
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
