// Package signin keeps the console's links and sessions, and the credentials of people who sign in with WordPress.
//
// The store has only the hash of a link or a session. A person's credential is sealed, has never
// been in a browser's address, and is deleted in WordPress once no session or connection needs it.
package signin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"wp-agent-gateway/internal/state/store"
)

// Kind is a kind of secret. One kind never passes for the other.
type Kind struct {
	name string
	Life time.Duration
}

// A link's code works once, to start a session.
var (
	Link    = Kind{"link", 10 * time.Minute}
	Session = Kind{"session", 12 * time.Hour}
)

// New returns a secret that stands for the person.
func (k Kind) New(ctx context.Context, db *store.Store, person string, now time.Time) (secret string, err error) {
	secret = rand.Text()
	return secret, db.AddConsoleKey(ctx, store.ConsoleKey{Hash: hash(secret), Kind: k.name, Operator: person, ExpiresAt: now.Add(k.Life)}, now)
}

// Person returns whom a secret stands for, or "" if it does not work.
func (k Kind) Person(ctx context.Context, db *store.Store, secret string, now time.Time) (string, error) {
	return db.ConsoleOperator(ctx, hash(secret), k.name, now)
}

// Delete ends a secret, and reports whether this call was the one that did.
func Delete(ctx context.Context, db *store.Store, secret string) (first bool, err error) {
	return db.DeleteConsoleKey(ctx, hash(secret))
}

// SessionFor returns the secret of the session that a link's code starts. Without a view, no two are alike.
func SessionFor(code, view string) string {
	if len(view) < len(rand.Text()) {
		return rand.Text()
	}
	return hash("session " + code + " " + view)
}

// Exchange turns a link into a session in one step, and reports whether this call was the one that did.
func Exchange(ctx context.Context, db *store.Store, code, session string, now time.Time) (first bool, err error) {
	return db.ReplaceConsoleKey(ctx, hash(code), store.ConsoleKey{Hash: hash(session), Kind: Session.name, ExpiresAt: now.Add(Session.Life)})
}

// IsJustBegun reports whether a session began within the time of a slow double click.
func IsJustBegun(ctx context.Context, db *store.Store, session string, now time.Time) (bool, error) {
	person, err := Session.Person(ctx, db, session, now.Add(Session.Life-10*time.Second))
	return person != "", err
}

// CSRFToken returns what the forms of a session must send back.
func CSRFToken(session string) string { return hash("csrf " + session) }

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
