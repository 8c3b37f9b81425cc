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

// rights is a person as their site describes them now.
type rights struct {
	signin.Person
	// account has the person's credential. It is only ever used to read.
	account *account.Account
	rules   *ceilingmap.Map
}

func (r *rights) holds(capability string) bool { return r.rules.UserCapabilities[capability] }

// learnRights sets w.rights, if the actor is a person.
func (w *work) learnRights(ctx context.Context) (err error) {
	if w.by.Person != nil {
		w.rights, err = w.describe(ctx, *w.by.Person)
	}
	return err
}

// accountOf is personAccount, which it asks only once in an action.
func (w *work) accountOf(ctx context.Context, person signin.Person) (*account.Account, error) {
	if w.rights != nil && w.rights.Person == person {
		return w.rights.account, nil
	}
	return w.personAccount(ctx, person)
}

// describe always asks WordPress for the person's rights. Only the site's routes and types may come from an earlier description.
func (w *work) describe(ctx context.Context, person signin.Person) (*rights, error) {
	cfg := w.controls.Config()
	theirs, err := w.accountOf(ctx, person)
	if err != nil {
		return nil, err
	}
	described, err := theirs.DescribePerson(ctx, w.operator.described.latest(person, cfg))
	if err != nil {
		return nil, err
	} else if described.Rules.UserID != person.UserID {
		return nil, ErrNotAllowed
	}
	w.operator.described.keep(description{person, cfg, described})
	return &rights{Person: person, account: theirs, rules: described.Rules}, nil
}

// keptDescriptions bounds their memory, since each holds the index of its site.
const keptDescriptions = 8

// descriptions holds the latest ones, newest first. They hold no credential.
type descriptions struct {
	mu   sync.Mutex
	kept []description
}

type description struct {
	of    signin.Person
	under *config.Config
	*account.Person
}

func (d *descriptions) latest(person signin.Person, cfg *config.Config) *account.Person {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kept = slices.DeleteFunc(d.kept, func(old description) bool { return old.under != cfg || time.Since(old.Began) > cfg.Limits.SiteRefresh })
	if at := slices.IndexFunc(d.kept, func(old description) bool { return old.of == person }); at >= 0 {
		return d.kept[at].Person
	}
	return nil
}

func (d *descriptions) keep(latest description) {
	d.mu.Lock()
	defer d.mu.Unlock()
	others := slices.DeleteFunc(d.kept, func(old description) bool { return old.of == latest.of })
	d.kept = append([]description{latest}, others[:min(len(others), keptDescriptions-1)]...)
}
