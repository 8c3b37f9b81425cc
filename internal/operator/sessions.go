package operator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator/signin"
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

// SignIn uses up the code of a link, and returns the secret of a new session. from is the browser's address.
// view is a secret of the page that sent the code, or "". With it, a double click gets the same session twice.
func (o *Operator) SignIn(ctx context.Context, code, view, from string, now time.Time) (session string, err error) {
	// A browser drops the first request of a double click, which must not leave the link spent and no session made.
	ctx = context.WithoutCancel(ctx)
	session = signin.SessionFor(code, view)
	unlock, err := o.linkTurns.Lock(ctx, code)
	if err != nil {
		return "", err
	}
	defer unlock()
	person, err := signin.Link.Person(ctx, o.State.Store, code, now)
	if err == nil && person == "" {
		err = ErrLinkSpent
	} else if err == nil {
		err = o.do(ctx, Named(person), action{name: "console.signin", needs: needsState, act: func(w *work) error {
			if first, err := signin.Exchange(ctx, w.store, code, session, now); !first {
				return cmp.Or(err, ErrLinkSpent)
			}
			if err := w.recordFirst(audit.Record{Detail: "From " + from + "."}); err != nil {
				_, lost := signin.Delete(ctx, w.store, session)
				return errors.Join(err, lost)
			}
			return nil
		}})
	}
	if errors.Is(err, ErrLinkSpent) {
		if again, failure := signin.IsJustBegun(ctx, o.State.Store, session, now); again || failure != nil {
			err = failure
		}
	}
	if err != nil {
		return "", err
	}
	return session, nil
}

// SignOut ends one session, and reports whether it is over. That holds even if it could not be recorded.
func (o *Operator) SignOut(ctx context.Context, by Actor, session string) (ended bool, err error) {
	err = o.do(ctx, by, action{name: "console.signout", needs: needsState, forPeople: true, act: func(w *work) error {
		if by.Person == nil {
			if _, err := signin.Delete(ctx, w.store, session); err != nil {
				return err
			}
		} else {
			if err := signin.EndPersonSession(ctx, w.store, session); err != nil {
				return err
			}
			w.releasePerson(ctx, *by.Person)
		}
		ended = true
		w.recordAfter(audit.Record{})
		return nil
	}})
	return ended, err
}

// SignOutAll ends every session and unused link, and answers as SignOut does.
func (o *Operator) SignOutAll(ctx context.Context, by Actor) (ended bool, err error) {
	err = o.do(ctx, by, action{name: "console.signout", needs: needsState, act: func(w *work) error {
		left, err := w.endAllSessions(ctx)
		if err != nil {
			return err
		}
		ended = true
		w.recordAfter(audit.Record{Detail: "Every session and link."})
		return left
	}})
	return ended, err
}
