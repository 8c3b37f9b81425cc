package signin

import (
	"context"
	"time"

	"wp-agent-gateway/internal/state/store"
)

// Person is a user of one site who has signed in with WordPress.
type Person struct {
	Site string
	// UserID identifies the person. Login is only for people to read.
	UserID int64
	Login  string
}

// Owns reports whether a credential was kept for the person.
func (p Person) Owns(c store.Credential) bool { return c.Site == p.Site && c.UserID == p.UserID }

// PersonOf returns whose session a secret is, or nil. An operator's session is nobody's.
func PersonOf(ctx context.Context, db *store.Store, secret string, now time.Time) (*Person, error) {
	session, err := db.PersonSession(ctx, hash(secret), now)
	if session == nil {
		return nil, err
	}
	return &Person{Site: session.Site, UserID: session.UserID, Login: session.Login}, nil
}

// EndPersonSession ends the session that has that secret.
func EndPersonSession(ctx context.Context, db *store.Store, secret string) error {
	return db.DeletePersonSession(ctx, hash(secret))
}
