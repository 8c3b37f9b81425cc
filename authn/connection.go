package authn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"wp-agent-gateway/internal/state/store"
)

// Connection says who connected which client by OAuth. Its access tokens all have
// the id of one Token, so that one record lists, limits and revokes them all.
type Connection struct {
	Site string
	// UserID and Login are the person's in WordPress.
	UserID int64
	Login  string
	// ClientID is the address of the client's metadata document, or a name for its registration.
	ClientID string
	// ClientName is the client's own word, and ClientHost is where its code was sent.
	ClientName, ClientHost string
	// Resource is the one path of the gateway that the token is for, or "" for all of them.
	Resource string
	// RefreshedAt is zero until the client has fetched its first access token.
	RefreshedAt time.Time
}

func connectionOf(row *store.Connection) *Connection {
	if row == nil {
		return nil
	}
	return &Connection{
		Site: row.Site, UserID: row.PersonID, Login: row.Login, Resource: row.Resource, RefreshedAt: row.RefreshedAt,
		ClientID: row.ClientID, ClientName: row.ClientName, ClientHost: row.ClientHost,
	}
}

// Connect records a connection that has no access token yet, and that expires unless it is renewed within life.
func (a *Authority) Connect(ctx context.Context, agent string, c store.Connection, life time.Duration) (Token, error) {
	now := a.timestamp()
	label := fmt.Sprintf("%s, connected by %s", strings.TrimSpace(c.ClientName+" ("+c.ClientHost+")"), c.Login)
	row := store.Token{ID: newID(), Agent: agent, Label: label, IssuedAt: now, ExpiresAt: now.Add(life), Connection: &c}
	err := a.withSigningKey(ctx, func(key Key) error {
		row.KeyID = key.ID
		return a.store.AddToken(ctx, row)
	})
	return FromRow(row), err
}

// Renewal describes an access token to sign for a connection.
type Renewal struct {
	ID string
	// Resource is the connection's own, or a narrower one.
	Resource string
	// Life is the access token's. Idle is how long the connection lasts from now on.
	Life, Idle time.Duration
	// Change may alter the stored connection, or refuse the renewal. It may be called twice.
	Change func(c *store.Connection, now time.Time) error
}

// Renew signs an access token, and moves the connection to the key that signs now.
// It returns ErrInvalid, ErrRevoked or ErrExpired for a connection that has ended.
func (a *Authority) Renew(ctx context.Context, r Renewal) (signed string, err error) {
	err = a.withSigningKey(ctx, func(key Key) error {
		now := a.timestamp()
		row, err := a.store.RenewConnection(ctx, r.ID, func(row *store.Token) error {
			if err := checkLive(FromRow(*row), now); err != nil {
				return err
			}
			c := row.Connection
			if row.KeyID != key.ID {
				c.FormerKeyID, c.FormerKeyUntil = row.KeyID, c.RefreshedAt.Add(r.Life)
			}
			row.KeyID, row.ExpiresAt, c.RefreshedAt = key.ID, now.Add(r.Idle), now
			return r.Change(c, now)
		})
		if errors.Is(err, store.ErrUnknownToken) {
			return ErrInvalid
		} else if err != nil {
			return err
		}
		access := a.claimsOf(FromRow(row))
		access.Version, access.Resource, access.Nonce = accessVersion, r.Resource, rand.Text()
		access.IssuedAt, access.ExpiresAt = jwt.NewNumericDate(now), jwt.NewNumericDate(now.Add(r.Life))
		if signed, err = access.sign(key); err != nil {
			return fmt.Errorf("sign the token: %w", err)
		}
		return nil
	})
	return signed, err
}

// asAccessToken returns the connection as one of its access tokens has it: with that token's key, expiry and resource.
func (c *claims) asAccessToken(row store.Token) (token Token, ok bool) {
	token = FromRow(row)
	ends := []time.Time{c.ExpiresAt.Time}
	if c.keyID != row.KeyID {
		ends = append(ends, row.Connection.FormerKeyUntil)
	}
	for _, end := range ends {
		if end.Before(token.ExpiresAt) {
			token.ExpiresAt = end
		}
	}
	token.KeyID, token.Connection.Resource = c.keyID, c.Resource
	return token, c.Version == accessVersion && c.Subject == row.Agent &&
		(c.keyID == row.KeyID || c.keyID == row.Connection.FormerKeyID) &&
		(row.Connection.Resource == "" || row.Connection.Resource == c.Resource)
}
