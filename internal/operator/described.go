package operator

import (
	"context"
	"slices"
	"sync"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/wp/account"
)

// rights is a person as their site describes them.
type rights struct {
	signin.Person
	// account has the person's credential. It is only ever used to read.
	account *account.Account
	rules   *ceilingmap.Map
}

func (r *rights) holds(capability string) bool { return r.rules.UserCapabilities[capability] }

// freshness says how much of a description must be new.
type freshness bool

const (
	// afresh has the site describe everything, in about ten requests. Every action that changes something uses it.
	afresh freshness = true
	// ifChanged asks for the person's capabilities, and keeps the rest of a recent description if they are the same.
	ifChanged freshness = false
)

// learnRights sets w.rights for a person who only reads.
func (w *work) learnRights(ctx context.Context) (err error) {
	if w.by.Person != nil {
		w.rights, err = w.describe(ctx, *w.by.Person, ifChanged)
	}
	return err
}

// learnRightsAfresh sets w.rights for a person who is about to change something.
func (w *work) learnRightsAfresh(ctx context.Context) (err error) {
	if w.by.Person != nil {
		w.rights, err = w.describe(ctx, *w.by.Person, afresh)
	}
	return err
}

func (w *work) describe(ctx context.Context, person signin.Person, fresh freshness) (*rights, error) {
	theirs, err := w.personAccount(ctx, person)
	if err != nil {
		return nil, err
	}
	shown, err := theirs.Shown(ctx)
	if err != nil {
		return nil, err
	} else if shown.ID != person.UserID {
		return nil, ErrNotAllowed
	}
	r, cfg := &rights{Person: person, account: theirs}, w.controls.Config()
	if fresh == ifChanged {
		r.rules = w.operator.described.recent(person, shown, cfg)
	}
	if r.rules == nil {
		began := time.Now()
		if r.rules, err = theirs.DescribePerson(ctx); err != nil {
			return nil, err
		}
		w.operator.described.keep(description{person, shown, cfg, r.rules, began})
	}
	return r, nil
}

// keptDescriptions bounds their memory, since each holds the index of its site.
const keptDescriptions = 16

// descriptions holds the latest ones, newest first. They hold no credential.
type descriptions struct {
	mu   sync.Mutex
	kept []description
}

type description struct {
	person signin.Person
	shown  account.Shown
	under  *config.Config
	rules  *ceilingmap.Map
	began  time.Time
}

func (d *descriptions) recent(person signin.Person, shown account.Shown, cfg *config.Config) *ceilingmap.Map {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept = slices.DeleteFunc(d.kept, func(old description) bool { return old.under != cfg || time.Since(old.began) > cfg.Limits.SiteRefresh })
	for _, old := range d.kept {
		// A map that shows less than the user holds, as a super admin's does, stays the same when they lose the rest.
		if old.person == person && old.shown.Equal(shown) && old.rules.User.Doubt == "" {
			return old.rules
		}
	}
	return nil
}

func (d *descriptions) keep(latest description) {
	d.mu.Lock()
	defer d.mu.Unlock()
	others := slices.DeleteFunc(d.kept, func(old description) bool { return old.person == latest.person })
	d.kept = append([]description{latest}, others[:min(len(others), keptDescriptions-1)]...)
}
