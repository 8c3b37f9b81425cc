package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// ErrUnknownToken means that no token has the given id.
var ErrUnknownToken = errors.New("no token has that id")

// Token is the row of an issued token.
type Token struct {
	ID, Agent, Label, KeyID string
	// Only is nil for a token that is not narrowed. An empty list is kept as such.
	Only                           []string
	IssuedAt, ExpiresAt, RevokedAt time.Time
	// Connection is nil for a token that an operator issued.
	Connection *Connection
}

const (
	issuedColumns = `id, agent, label, narrowed_to, issued_at, expires_at, revoked_at, key_id`
	tokenColumns  = issuedColumns + `, ` + connectionColumns
)

// AddToken records a newly issued token. It returns ErrKeyRetired if another key than the token's signs by now.
func (s *Store) AddToken(ctx context.Context, token Token) error {
	only, err := json.Marshal(token.Only)
	if err != nil {
		return fmt.Errorf("record the token: %w", err)
	}
	narrowedTo := sql.NullString{String: string(only), Valid: token.Only != nil}
	err = s.revise(ctx, func(tx *sql.Tx) error {
		if err := checkSigns(ctx, tx, token.KeyID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO tokens (`+issuedColumns+`) VALUES ($1, $2, $3, $4, $5, $6, NULL, $7)`,
			token.ID, token.Agent, token.Label, narrowedTo, token.IssuedAt.UnixMilli(), token.ExpiresAt.UnixMilli(), token.KeyID)
		if err != nil || token.Connection == nil {
			return err
		}
		return addConnection(ctx, tx, token)
	})
	return failedTo("record the token", err)
}

// Token returns one token, or ErrUnknownToken.
func (s *Store) Token(ctx context.Context, id string) (Token, error) {
	found, err := queryTokens(ctx, s.db, `SELECT `+tokenColumns+` FROM tokens WHERE id = $1`, id)
	return soleToken(found, failedTo("read the token", err))
}

// Tokens returns every token, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	found, err := queryTokens(ctx, s.db, `SELECT `+tokenColumns+` FROM tokens`)
	return found, failedTo("list tokens", err)
}

// RevokeToken revokes one token, keeping the time of an earlier revocation, or returns ErrUnknownToken.
func (s *Store) RevokeToken(ctx context.Context, id string, at time.Time) (Token, error) {
	return soleToken(s.revoke(ctx, at, id, `UPDATE tokens SET revoked_at = COALESCE(revoked_at, $1) WHERE id = $2`))
}

// RevokeAgentTokens revokes an agent's tokens, outside ones too, and returns those of its own that were not revoked before.
func (s *Store) RevokeAgentTokens(ctx context.Context, agent string, at time.Time) ([]Token, error) {
	return s.revoke(ctx, at, agent, `UPDATE tokens SET revoked_at = $1 WHERE agent = $2 AND revoked_at IS NULL`,
		`UPDATE outside_agents SET revoked_until = $1 WHERE agent = $2 AND revoked_until < $1`)
}

// revoke runs the updates as one, and returns the tokens that the first has changed.
func (s *Store) revoke(ctx context.Context, at time.Time, match, update string, others ...string) ([]Token, error) {
	var found []Token
	err := s.revise(ctx, func(tx *sql.Tx) (err error) {
		for _, other := range others {
			if _, err := tx.ExecContext(ctx, other, at.UnixMilli(), match); err != nil {
				return err
			}
		}
		found, err = queryTokens(ctx, tx, update+` RETURNING `+tokenColumns, at.UnixMilli(), match)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("record the revocation: %w", err)
	}
	return found, nil
}

// Revocations says, for the id of every token that expires after now, whether it is revoked.
func (s *Store) Revocations(ctx context.Context, now time.Time) (map[string]bool, error) {
	revocations, err := collectMap(ctx, s.polls, func(id *string, revoked *bool) []any {
		return []any{id, revoked}
	}, `SELECT id, revoked_at IS NOT NULL FROM tokens WHERE expires_at > $1`, now.UnixMilli())
	return revocations, failedTo("read revocations", err)
}

// queryTokens returns a query's tokens oldest first. It sorts them itself because RETURNING takes no ORDER BY.
func queryTokens(ctx context.Context, q querier, query string, args ...any) ([]Token, error) {
	var found []Token
	err := eachRow(ctx, q, func(rows *sql.Rows) error {
		token, err := scanToken(rows)
		found = append(found, token)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Token) int {
		return cmp.Or(a.IssuedAt.Compare(b.IssuedAt), cmp.Compare(a.ID, b.ID))
	})
	return found, nil
}

func scanToken(rows *sql.Rows) (Token, error) {
	var token Token
	var narrowedTo sql.NullString
	var connection Connection
	var rotations string
	issued := []any{&token.ID, &token.Agent, &token.Label, &narrowedTo, millis{&token.IssuedAt}, millis{&token.ExpiresAt}, millis{&token.RevokedAt}, &token.KeyID}
	if err := rows.Scan(append(issued, connection.columns(&rotations)...)...); err != nil {
		return Token{}, err
	}
	if connection.PersonID != 0 {
		token.Connection = &connection
		if err := json.Unmarshal([]byte(rotations), &connection.Rotations); err != nil {
			return Token{}, fmt.Errorf("token %s is damaged: %w", token.ID, err)
		}
	}
	if narrowedTo.Valid {
		if err := json.Unmarshal([]byte(narrowedTo.String), &token.Only); err != nil {
			return Token{}, fmt.Errorf("token %s is damaged: %w", token.ID, err)
		}
	}
	return token, nil
}

func soleToken(found []Token, err error) (Token, error) {
	if len(found) == 0 {
		return Token{}, cmp.Or(err, ErrUnknownToken)
	}
	return found[0], nil
}

// FirstExpiries gives each agent's first expiry after since, among its unrevoked
// tokens that were issued for longer than lifetime. A connection renews itself, and does not count.
func (s *Store) FirstExpiries(ctx context.Context, since time.Time, lifetime time.Duration) (map[string]time.Time, error) {
	expiries, err := collectMap(ctx, s.db, func(agent *string, at *time.Time) []any {
		return []any{agent, millis{at}}
	}, `SELECT agent, MIN(expires_at) FROM tokens WHERE person_id = 0 AND revoked_at IS NULL AND expires_at > $1 AND expires_at - issued_at > $2 GROUP BY agent`,
		since.UnixMilli(), lifetime.Milliseconds())
	return expiries, failedTo("read tokens' expiry", err)
}

// TokenRevision returns a value that is new after each issue, each revocation and each change of
// keys. Running gateways poll it, and read tokens and keys again only when it has changed.
func (s *Store) TokenRevision(ctx context.Context) (string, error) {
	if err := s.engine.checkInPlace(); err != nil {
		return "", err
	}
	var revision string
	err := s.polls.QueryRowContext(ctx, `SELECT revision FROM revisions WHERE subject = 'tokens'`).Scan(&revision)
	return revision, failedTo("read the revision of tokens", err)
}

// revise is write for a change to tokens or keys. The new revision is random
// because a counter would repeat itself after a backup is restored.
func (s *Store) revise(ctx context.Context, change func(*sql.Tx) error) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		if err := noteRevision(ctx, tx); err != nil {
			return err
		}
		return change(tx)
	})
}

func noteRevision(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `UPDATE revisions SET revision = $1 WHERE subject = 'tokens'`, rand.Text())
	return err
}
