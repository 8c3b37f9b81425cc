package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
)

// MostConnections is how many rows one person may have among the tokens. Ended ones make room for new ones.
const MostConnections = 100

// ErrTooManyConnections means that a person has MostConnections, and none has ended.
var ErrTooManyConnections = errors.New("the person has too many connections")

// Connection is the part of a token's row that only a connection has.
type Connection struct {
	Site                             string
	PersonID                         int64
	Login                            string
	ClientID, ClientName, ClientHost string
	Resource                         string
	// NonceHash is that of a random value which only the connection's code and refresh tokens hold.
	NonceHash string
	// Generation numbers the refresh token that is current. It is 0 until the code has been used.
	Generation int64
	// Rotations has the times, in Unix milliseconds, at which the latest refresh tokens were replaced.
	Rotations   []int64
	RefreshedAt time.Time
	// FormerKeyID signed access tokens that may be in use until FormerKeyUntil.
	FormerKeyID    string
	FormerKeyUntil time.Time
}

const connectionColumns = `site, person_id, person_login, client_id, client_name, client_host, resource, nonce_hash,
	generation, rotations, refreshed_at, former_key_id, former_key_until`

func (c *Connection) columns(rotations *string) []any {
	return []any{
		&c.Site, &c.PersonID, &c.Login, &c.ClientID, &c.ClientName, &c.ClientHost, &c.Resource, &c.NonceHash,
		&c.Generation, rotations, millis{&c.RefreshedAt}, &c.FormerKeyID, millis{&c.FormerKeyUntil},
	}
}

// addConnection makes a connection of a token that has just been inserted.
func addConnection(ctx context.Context, tx *sql.Tx, token Token) error {
	c := token.Connection
	rows, err := queryTokens(ctx, tx, `SELECT `+tokenColumns+` FROM tokens WHERE person_id <> 0 AND site = $1 AND person_id = $2`, c.Site, c.PersonID)
	if err != nil {
		return err
	}
	excess := len(rows) + 1 - MostConnections
	for _, row := range rows {
		if excess <= 0 || row.RevokedAt.IsZero() && row.ExpiresAt.After(token.IssuedAt) {
			continue
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM tokens WHERE id = $1`, row.ID); err != nil {
			return err
		}
		excess--
	}
	if excess > 0 {
		return ErrTooManyConnections
	}
	_, err = tx.ExecContext(ctx, `UPDATE tokens SET site = $2, person_id = $3, person_login = $4, client_id = $5, client_name = $6,
		client_host = $7, resource = $8, nonce_hash = $9 WHERE id = $1`,
		token.ID, c.Site, c.PersonID, c.Login, c.ClientID, c.ClientName, c.ClientHost, c.Resource, c.NonceHash)
	return err
}

// RenewConnection stores what change makes of a connection's expiry, keys and refresh tokens. No other
// change or revocation comes between. It returns ErrUnknownToken, ErrKeyRetired or the error of change.
func (s *Store) RenewConnection(ctx context.Context, id string, change func(*Token) error) (Token, error) {
	return writeFor(ctx, s, "renew the connection", func(tx *sql.Tx) (Token, error) {
		token, err := soleToken(queryTokens(ctx, tx, `SELECT `+tokenColumns+` FROM tokens WHERE id = $1 AND person_id <> 0`, id))
		if err != nil {
			return token, err
		}
		if err := change(&token); err != nil {
			return token, err
		}
		if err := checkSigns(ctx, tx, token.KeyID); err != nil {
			return token, err
		}
		c := token.Connection
		rotations, err := json.Marshal(c.Rotations)
		if err != nil {
			return token, err
		}
		_, err = tx.ExecContext(ctx, `UPDATE tokens SET expires_at = $2, key_id = $3, generation = $4, rotations = $5, refreshed_at = $6,
			former_key_id = $7, former_key_until = $8 WHERE id = $1`,
			id, token.ExpiresAt.UnixMilli(), token.KeyID, c.Generation, string(rotations), toMillis(c.RefreshedAt), c.FormerKeyID, toMillis(c.FormerKeyUntil))
		return token, err
	})
}

// Connections returns the connections that have not ended, oldest first.
func (s *Store) Connections(ctx context.Context, now time.Time) ([]Token, error) {
	found, err := queryTokens(ctx, s.db, `SELECT `+tokenColumns+` FROM tokens WHERE person_id <> 0 AND revoked_at IS NULL AND expires_at > $1`, now.UnixMilli())
	return found, failedTo("list connections", err)
}

// SpendAssertion notes the id of a client's assertion until a time, and reports whether this is its first use.
func (s *Store) SpendAssertion(ctx context.Context, id string, until time.Time) (first bool, err error) {
	return s.exec(ctx, `INSERT INTO client_assertions (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, until.UnixMilli())
}
