package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"wp-agent-gateway/internal/memory/conns"
	"wp-agent-gateway/internal/memory/strangers"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
)

// This file admits people on the public listener.

const (
	// personCookie holds a browser's sessions, one for each site. The one that it used last is first.
	personCookie = "gateway_person"
	mostSites    = 16
	// These bound the requests under way, of one person and of all, which the listener no longer counts as a stranger's.
	mostOfPerson, mostOfPeople = 24, 192
	// maxHeaders is what a request may cost before its body is read.
	maxHeaders = 96 << 10
)

var errBusy = &problem{http.StatusTooManyRequests, "Too many requests", "Wait a few seconds, and then reload this page."}

type heldSession struct {
	secret string
	person signin.Person
}

// heldSessions returns the browser's sessions that are still live.
func (c *console) heldSessions(r *request) (held []heldSession, err error) {
	secrets := strings.FieldsFunc(c.cookieValue(r, personCookie), func(r rune) bool { return r == '.' })
	for _, secret := range secrets[:min(len(secrets), mostSites)] {
		person, err := signin.PersonOf(r.Context(), c.Operator.State.Store, secret, c.Now())
		if err != nil {
			return nil, err
		}
		if person != nil {
			held = append(held, heldSession{secret, *person})
		}
	}
	return held, nil
}

func (c *console) keepSessions(r *request, held []heldSession) {
	var secrets []string
	for _, s := range held {
		secrets = append(secrets, s.secret)
	}
	c.setCookie(r, personCookie, strings.Join(secrets, "."), signin.Session.Life)
}

// siteOf returns the site that a request is about, or "" if it does not say.
func (c *console) siteOf(r *request) string {
	id, name := r.PathValue("id"), r.PathValue("name")
	if id != "" && strings.HasPrefix(r.URL.Path, "/approvals/") {
		if a, err := c.Operator.Approvals.Get(r.Context(), id); err == nil {
			return a.Site
		}
	}
	return cmp.Or(c.Operator.SiteOf(name), r.URL.Query().Get("site"))
}

// findPerson picks the session whose page a form came from, or else the one for the request's site, or else the last used.
func (c *console) findPerson(r *request) error {
	held, err := c.heldSessions(r)
	if len(held) == 0 {
		return cmp.Or(err, error(errSignedOut))
	}
	i := slices.IndexFunc(held, func(s heldSession) bool { return r.showsTokenOf(s.secret) })
	if sites := c.sites(); i < 0 && len(sites) > 1 {
		site := c.siteOf(r)
		i = slices.IndexFunc(held, func(s heldSession) bool { return s.person.Site == site })
		if i < 0 && slices.Contains(sites, site) {
			return errSignedOut
		}
	}
	chosen := held[max(i, 0)]
	if i > 0 {
		c.keepSessions(r, append([]heldSession{chosen}, slices.Delete(held, i, i+1)...))
	}
	r.actor, r.session = operator.AsPerson(chosen.person), chosen.secret
	return nil
}

// asPerson serves a request of a signed-in browser, whose connection a flood of strangers then cannot push out.
func (c *console) asPerson(r *request, handle func(*request) error) error {
	person := *r.actor.Person
	if !c.busy.enter(person) {
		return errBusy
	}
	defer c.busy.leave(person)
	r.conn.Admit()
	if err := c.Operator.ConfirmPerson(r.Context(), person); err != nil {
		return err
	}
	return handle(r)
}

// signOutPerson ends the browser's session on every site, as whoever leaves a shared machine expects.
func (c *console) signOutPerson(r *request) error {
	held, err := c.heldSessions(r)
	if err != nil {
		return err
	}
	for _, s := range held {
		if _, err := c.Operator.SignOut(r.Context(), operator.AsPerson(s.person), s.secret); err != nil {
			return err
		}
	}
	c.setCookie(r, personCookie, "", -time.Second)
	return c.redirect(r, "/signin")
}

// within refuses a stranger who is over a limit.
func (r *request) within(limit *strangers.Limiter) error {
	if !limit.Allow(r.Request) {
		r.w.Header().Set("Retry-After", "5")
		return errBusy
	}
	return nil
}

// count has the listener count a request as a stranger's until it is admitted. Call r.conn.End afterwards.
func (r *request) count() error {
	r.conn = conns.Begin(r.Request)
	if r.conn.IsLast() {
		r.w.Header().Set("Connection", "close")
	}
	if r.conn.Cost > maxHeaders {
		return &problem{http.StatusRequestHeaderFieldsTooLarge, "Nothing was done", "The address or the cookies are too large."}
	}
	return nil
}

// busy counts people's requests under way.
type busy struct {
	mu  sync.Mutex
	of  map[signin.Person]int
	all int
}

func (b *busy) enter(person signin.Person) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.of[person] >= mostOfPerson || b.all >= mostOfPeople {
		return false
	}
	if b.of == nil {
		b.of = map[signin.Person]int{}
	}
	b.of[person]++
	b.all++
	return true
}

func (b *busy) leave(person signin.Person) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.all--
	b.of[person]--
	if b.of[person] == 0 {
		delete(b.of, person)
	}
}
