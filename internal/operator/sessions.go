package operator

import (
	"context"
	"errors"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state/store"
)

// ErrLinkSpent means that a sign-in link has been used, has expired or was never made.
var ErrLinkSpent = errors.New("the sign-in link does not work")

// Link signs one person in to the console, once.
type Link struct {
	// Path follows the console's address.
	Path string
	Life time.Duration
}

// NewLink makes a link with which person can sign in.
func (o *Operator) NewLink(ctx context.Context, by Actor, person string) (link Link, err error) {
	err = o.do(ctx, by, action{name: "console.link", needs: needsState, act: func(w *work) error {
		if err := w.recordFirst(audit.Record{Detail: "For " + person + "."}); err != nil {
			return err
		}
		code, err := signin.Link.New(ctx, w.store, person, time.Now())
		link = Link{Path: "/signin?code=" + code, Life: signin.Link.Life}
		return err
	}})
	return link, err
}

// SignIn uses up the code of a link that was made for by, and returns the secret of a new session. from is the browser's address.
func (o *Operator) SignIn(ctx context.Context, by Actor, code, from string, now time.Time) (session string, err error) {
	err = o.do(ctx, by, action{
		name: "console.signin", needs: needsState,
		check: func(w *work) error {
			person, err := signin.Link.Person(ctx, w.store, code, now)
			if err == nil && (person == "" || person != by.Name) {
				return ErrLinkSpent
			}
			return err
		},
		act: func(w *work) error {
			first, err := signin.Delete(ctx, w.store, code)
			if err != nil {
				return err
			}
			if !first {
				return ErrLinkSpent
			}
			if err := w.recordFirst(audit.Record{Detail: "From " + from + "."}); err != nil {
				return err
			}
			session, err = signin.Session.New(ctx, w.store, by.Name, now)
			return err
		},
	})
	return session, err
}

// SignOut ends one session, and reports whether it is over. That holds even if it could not be recorded.
func (o *Operator) SignOut(ctx context.Context, by Actor, session string) (ended bool, err error) {
	return o.signOut(ctx, by, "", func(db *store.Store) error {
		_, err := signin.Delete(ctx, db, session)
		return err
	})
}

// SignOutAll ends every session and unused link, and answers as SignOut does.
func (o *Operator) SignOutAll(ctx context.Context, by Actor) (ended bool, err error) {
	return o.signOut(ctx, by, "Every session and link.", func(db *store.Store) error { return db.DeleteConsoleKeys(ctx) })
}

func (o *Operator) signOut(ctx context.Context, by Actor, detail string, end func(*store.Store) error) (ended bool, err error) {
	err = o.do(ctx, by, action{name: "console.signout", needs: needsState, act: func(w *work) error {
		if err := end(w.store); err != nil {
			return err
		}
		ended = true
		w.recordAfter(audit.Record{Detail: detail})
		return nil
	}})
	return ended, err
}
