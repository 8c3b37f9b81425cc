package store

import (
	"context"
	"database/sql"
	"time"
)

// neededBy is true of a row c of person_credentials whose person has a session or a connection that is live at $1.
const neededBy = `(EXISTS (SELECT 1 FROM person_sessions s WHERE s.site = c.site AND s.user_id = c.user_id AND s.expires_at > $1)
	OR EXISTS (SELECT 1 FROM tokens t WHERE t.person_id <> 0 AND t.site = c.site AND t.person_id = c.user_id AND t.revoked_at IS NULL AND t.expires_at > $1))`

// mostSessions is how many browsers one person can be signed in on. A further one ends the oldest.
const mostSessions = 20

// PersonSession is the session of a person who signed in with WordPress, known only by the hash of its secret.
type PersonSession struct {
	Hash, Site, Login string
	UserID            int64
	ExpiresAt         time.Time
}

// Credential is an application password of a person's.
type Credential struct {
	// ID is its app_id.
	ID, Site string
	// UserID is 0 for a password that a browser has brought.
	UserID int64
	// Tries counts the attempts to delete it in WordPress.
	Tries  int
	Sealed []byte
}

// AddPersonSession stores a session if its person has a credential in use, and reports whether they have.
// offered, unless nil, becomes that credential if there is none.
func (s *Store) AddPersonSession(ctx context.Context, session PersonSession, offered *Credential) (added bool, err error) {
	return writeFor(ctx, s, "store the session", func(tx *sql.Tx) (inUse bool, err error) {
		err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM person_credentials WHERE site = $1 AND user_id = $2 AND delete_at = 0)`,
			session.Site, session.UserID).Scan(&inUse)
		if err != nil || !inUse && offered == nil {
			return false, err
		}
		if !inUse {
			_, err := tx.ExecContext(ctx, `INSERT INTO person_credentials (id, site, user_id, delete_at, tries, sealed) VALUES ($1, $2, $3, 0, 0, $4)`,
				offered.ID, session.Site, session.UserID, offered.Sealed)
			if err != nil {
				return false, err
			}
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM person_sessions WHERE site = $1 AND user_id = $2 AND hash NOT IN
			(SELECT hash FROM person_sessions WHERE site = $1 AND user_id = $2 ORDER BY expires_at DESC LIMIT $3)`, session.Site, session.UserID, mostSessions-1)
		if err != nil {
			return false, err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO person_sessions (hash, site, user_id, login, expires_at) VALUES ($1, $2, $3, $4, $5)`,
			session.Hash, session.Site, session.UserID, session.Login, session.ExpiresAt.UnixMilli())
		return true, err
	})
}

// PersonSession returns the unexpired session with that hash, or nil.
func (s *Store) PersonSession(ctx context.Context, hash string, now time.Time) (*PersonSession, error) {
	return first(collect(ctx, s.db, func(p *PersonSession) []any {
		return []any{&p.Hash, &p.Site, &p.UserID, &p.Login, millis{&p.ExpiresAt}}
	}, `SELECT hash, site, user_id, login, expires_at FROM person_sessions WHERE hash = $1 AND expires_at > $2`, hash, now.UnixMilli()))
}

// DeletePersonSession ends one session.
func (s *Store) DeletePersonSession(ctx context.Context, hash string) error {
	return s.run(ctx, `DELETE FROM person_sessions WHERE hash = $1`, hash)
}

// EndCredential takes a credential out of use, and ends the sessions and connections that rest on it. It returns the connections.
func (s *Store) EndCredential(ctx context.Context, c Credential, now time.Time) (revoked []Token, err error) {
	return writeFor(ctx, s, "end the person's sessions", func(tx *sql.Tx) ([]Token, error) {
		result, err := tx.ExecContext(ctx, `UPDATE person_credentials SET delete_at = $2 WHERE id = $1 AND delete_at = 0`, c.ID, now.UnixMilli())
		if err != nil {
			return nil, err
		}
		if rows, err := result.RowsAffected(); rows == 0 {
			return nil, err
		}
		if _, err = tx.ExecContext(ctx, `DELETE FROM person_sessions WHERE site = $1 AND user_id = $2`, c.Site, c.UserID); err != nil {
			return nil, err
		}
		if err := noteRevision(ctx, tx); err != nil {
			return nil, err
		}
		return queryTokens(ctx, tx, `UPDATE tokens SET revoked_at = $3 WHERE person_id <> 0 AND site = $1 AND person_id = $2
			AND revoked_at IS NULL AND expires_at > $3 RETURNING `+tokenColumns, c.Site, c.UserID, now.UnixMilli())
	})
}

// RetireCredentials takes out of use each credential whose person has no live session or connection.
func (s *Store) RetireCredentials(ctx context.Context, now time.Time) error {
	const unneeded = `delete_at = 0 AND NOT ` + neededBy
	// Nearly always there is none, and a read holds up no other writer.
	if rows, err := s.credentials(ctx, unneeded, now.UnixMilli()); len(rows) == 0 {
		return err
	}
	return failedTo("retire credentials", s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE person_credentials AS c SET delete_at = $1 WHERE `+unneeded, now.UnixMilli())
		return err
	}))
}

func (s *Store) credentials(ctx context.Context, where string, args ...any) ([]Credential, error) {
	all, err := collect(ctx, s.db, func(c *Credential) []any {
		return []any{&c.ID, &c.Site, &c.UserID, &c.Tries, &c.Sealed}
	}, `SELECT id, site, user_id, tries, sealed FROM person_credentials AS c WHERE `+where, args...)
	return all, failedTo("read people's credentials", err)
}

// Credential returns the credential with that id, in use or not, or nil.
func (s *Store) Credential(ctx context.Context, id string) (*Credential, error) {
	return first(s.credentials(ctx, `id = $1`, id))
}

// CredentialOf returns a person's credential in use, or nil.
func (s *Store) CredentialOf(ctx context.Context, site string, userID int64) (*Credential, error) {
	return first(s.credentials(ctx, `site = $1 AND user_id = $2 AND delete_at = 0`, site, userID))
}

// KeptCredentials returns those that the gateway has made, in use or not, in the order of their ids.
func (s *Store) KeptCredentials(ctx context.Context) ([]Credential, error) {
	return s.credentials(ctx, `user_id <> 0 ORDER BY id`)
}

// DueCredentials returns those that are to be deleted by now. Any that strangers may have brought come last.
func (s *Store) DueCredentials(ctx context.Context, now time.Time) ([]Credential, error) {
	return s.credentials(ctx, `delete_at <> 0 AND delete_at <= $1 ORDER BY user_id DESC, delete_at`, now.UnixMilli())
}

// AddBroughtCredential stores a password that a browser has brought, for deletion, unless so many are waiting already.
func (s *Store) AddBroughtCredential(ctx context.Context, c Credential, deleteAt time.Time, most int) error {
	return s.run(ctx, `INSERT INTO person_credentials (id, site, user_id, delete_at, tries, sealed) SELECT $1, $2, 0, $3, 0, $4
		WHERE (SELECT COUNT(*) FROM person_credentials WHERE user_id = 0) < $5 ON CONFLICT (id) DO NOTHING`,
		c.ID, c.Site, deleteAt.UnixMilli(), c.Sealed, most)
}

// PostponeCredential counts a failure to delete a credential in WordPress, and says when to try again.
func (s *Store) PostponeCredential(ctx context.Context, id string, until time.Time) error {
	return s.run(ctx, `UPDATE person_credentials SET delete_at = $2, tries = tries + 1 WHERE id = $1 AND delete_at <> 0`, id, until.UnixMilli())
}

// DeleteCredential forgets a credential that is out of use.
func (s *Store) DeleteCredential(ctx context.Context, id string) error {
	return s.run(ctx, `DELETE FROM person_credentials WHERE id = $1 AND delete_at <> 0`, id)
}

// SpendAttempt reports true to just one caller for each attempt to sign in.
func (s *Store) SpendAttempt(ctx context.Context, id string, expiresAt time.Time) (bool, error) {
	return s.exec(ctx, `INSERT INTO spent_attempts (id, expires_at) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, id, expiresAt.UnixMilli())
}
