package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/singleflight"

	"wp-agent-gateway/internal/state/keylock"
)

const (
	heartbeat = time.Second
	// mostLocks spares the server's table of locks, which all its databases share. By default it has room for 6,400.
	mostLocks = 2048
	// endWhenSilent has the server free the locks of a replica that has vanished without closing its connection.
	endWhenSilent = `SET idle_session_timeout = '15s'`
)

var errSessionLost = errors.New("the connection to the database was lost")

// advisoryLocks keeps all of a process's locks on one connection outside the pool.
// It never waits on the server, so any number of holders and waiters need only that one.
type advisoryLocks struct {
	settings   *pgx.ConnConfig
	most       int
	connecting singleflight.Group

	mu      sync.Mutex
	session *lockSession
	closed  bool
}

func (l *advisoryLocks) TryLock(ctx context.Context, name string) (keylock.Grant, error) {
	grant, err := l.try(ctx, name)
	if errors.Is(err, errSessionLost) && ctx.Err() == nil { // The outage that ended the session may be over.
		return l.try(ctx, name)
	}
	return grant, err
}

func (l *advisoryLocks) try(ctx context.Context, name string) (keylock.Grant, error) {
	session, err, _ := l.connecting.Do("", func() (any, error) { return l.liveSession(context.WithoutCancel(ctx)) })
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(name))
	lock := advisoryLock{session.(*lockSession), int64(binary.BigEndian.Uint64(hash[:]) >> 1)}
	if lock.session.held.Add(1) > int64(l.most) {
		lock.session.held.Add(-1)
		return nil, fmt.Errorf("this process already holds %d locks in the database", l.most)
	}
	granted, err := lock.session.ask(`SELECT pg_try_advisory_lock($1)`, lock.key)
	if !granted {
		lock.session.held.Add(-1)
		return nil, err
	}
	return lock, nil
}

func (l *advisoryLocks) liveSession(ctx context.Context) (*lockSession, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errors.New("the database is closed")
	}
	if l.session != nil && l.session.life.Err() == nil {
		return l.session, nil
	}
	conn, err := pgx.ConnectConfig(ctx, l.settings)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, endWhenSilent); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	session := &lockSession{conn: conn, ended: make(chan struct{})}
	session.life, session.end = context.WithCancel(context.Background())
	go session.keepAlive()
	l.session = session
	return session, nil
}

func (l *advisoryLocks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.session != nil {
		l.session.end()
		<-l.session.ended
	}
}

// lockSession ends at its first failure, which frees whatever locks that may have left in doubt.
type lockSession struct {
	life  context.Context
	end   context.CancelFunc
	ended chan struct{}
	held  atomic.Int64 // locks granted or being asked for

	mu   sync.Mutex
	conn *pgx.Conn
}

// ask takes no caller's context: cancelling a query closes the connection, and would free everyone's locks.
func (s *lockSession) ask(query string, args ...any) (yes bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false, errSessionLost
	}
	if err := s.conn.QueryRow(s.life, query, args...).Scan(&yes); err != nil {
		s.end()
		return false, fmt.Errorf("%w: %w", errSessionLost, err)
	}
	return yes, nil
}

func (s *lockSession) check() error {
	_, err := s.ask(`SELECT true`)
	return err
}

func (s *lockSession) keepAlive() {
	defer close(s.ended)
	for s.life.Err() == nil {
		select {
		case <-s.life.Done():
		case <-time.After(heartbeat):
			_ = s.check() // a failure ends the session
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.conn.Close(context.WithoutCancel(s.life))
}

type advisoryLock struct {
	session *lockSession
	key     int64
}

func (l advisoryLock) Check() error { return l.session.check() }

func (l advisoryLock) Release() {
	_, _ = l.session.ask(`SELECT pg_advisory_unlock($1)`, l.key) // A failure ends the session, which frees the lock too.
	l.session.held.Add(-1)
}
