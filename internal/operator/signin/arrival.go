package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/ownuser"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/wprest"
)

// These say why somebody who came back from WordPress gets no session.
var (
	ErrStale     = errors.New("the attempt has been used, has expired or was begun in another browser")
	ErrUnproven  = errors.New("the password is not the one that WordPress made for this attempt")
	ErrAgentUser = errors.New("the user was created for an agent")
	ErrNoRights  = errors.New("the user can edit and manage nothing")
)

const (
	// ArrivalTime bounds a sign-in. After it, housekeeping deletes a password that a stopped process has left.
	ArrivalTime = 3 * time.Minute
	// mostBrought bounds the passwords that wait to be deleted, which anyone can make up while a site is down.
	mostBrought = 1000
	// maxBrought is longer than any login, address or password that WordPress sends.
	maxBrought = 200
)

// managing are core's capabilities that let a user decide something without being able to edit any type of post.
var managing = []string{"manage_options", "moderate_comments", "manage_categories", "upload_files", "edit_users", "edit_theme_options"}

// Arrival is a browser that has come back from WordPress with a password. Call Leave when done, whatever happens.
type Arrival struct {
	keeper  Keeper
	attempt Attempt
	brought credential
	row     store.Credential
	site    *account.Site
	account *account.Account
	unlock  func()
}

// receive prepares an arrival, and stores and asks nothing. The same password always gets the same row.
func (k Keeper) receive(attempt Attempt, login, password string) (a *Arrival, err error) {
	a = &Arrival{keeper: k, attempt: attempt, site: k.Site(attempt.Site)}
	if a.site == nil || digestOf(a.site.Settings()) != attempt.Address {
		return nil, ErrStale
	}
	if login == "" || password == "" || max(len(login), len(password)) > maxBrought {
		return nil, ErrUnproven
	}
	a.brought = credential{Login: login, Password: password, AppID: attempt.AppID, Address: addressOf(a.site.Settings())}
	a.row, err = k.seal(newAppID(k.State, fmt.Sprintf("brought %q", []string{attempt.AppID, login, password})), attempt.Site, a.brought)
	return a, err
}

// note has housekeeping delete the password, unless Leave comes first.
func (a *Arrival) note(ctx context.Context, now time.Time) error {
	return a.keeper.State.Store.AddBroughtCredential(ctx, a.row, now.Add(ArrivalTime+time.Minute), mostBrought)
}

// TurnAway notes for deletion the password of a browser that cannot be served now. Until then, the browser can still arrive with it.
func (k Keeper) TurnAway(ctx context.Context, attempt Attempt, login, password string, now time.Time) error {
	a, err := k.receive(attempt, login, password)
	if err != nil {
		return err
	}
	return a.note(ctx, now)
}

// Arrive notes the password for deletion before anything can fail. Arrivals of one attempt take turns, so that none deletes a password that another is using.
func (k Keeper) Arrive(ctx context.Context, attempt Attempt, login, password string, now time.Time) (*Arrival, error) {
	a, err := k.receive(attempt, login, password)
	if err != nil {
		return nil, err
	}
	a.account = a.site.Account(a.brought.user())
	if err = a.note(ctx, now); err == nil {
		a.unlock, err = k.State.Locks.Lock(ctx, "sign-in "+attempt.AppID, a.brought.lock())
	}
	if err != nil {
		return nil, errors.Join(err, k.deleteInWordPress(ctx, attempt.Site, a.brought, now))
	}
	return a, nil
}

// Leave deletes the password that was in the browser's address. If the site does not let it, housekeeping does later.
func (a *Arrival) Leave(ctx context.Context, now time.Time) error {
	defer a.unlock()
	if a.account == nil {
		return a.keeper.State.Store.DeleteCredential(ctx, a.row.ID)
	}
	return a.keeper.release(ctx, a.row, a.brought, now)
}

// Identify uses up the attempt, and asks the site who has come. It returns that person with a refusal too, if the site has named them.
func (a *Arrival) Identify(ctx context.Context, cfg *config.Config, browser string, now time.Time) (person Person, err error) {
	if !a.attempt.IsOpenTo(browser, now) || !a.site.Settings().SignIn {
		return person, ErrStale
	}
	if first, err := a.keeper.State.Store.SpendAttempt(ctx, a.attempt.AppID, time.Unix(a.attempt.Expires, 0).Add(time.Hour)); err != nil {
		return person, err
	} else if !first {
		return person, ErrStale
	}
	editable, err := a.account.Authenticate(ctx)
	if isRejection(err) {
		a.account = nil // It is not tried again, because security plugins count failed logins.
		return person, ErrUnproven
	} else if err != nil {
		return person, err
	}
	own, err := introspect(ctx, a.account.Client)
	if err != nil {
		return person, err
	}
	user, err := call(ctx, a.account.Client, wprest.Get("/wp/v2/users/me", "context", "edit", "_fields", ownuser.Fields))
	if err != nil {
		return person, err
	}
	person = Person{Site: a.attempt.Site, UserID: rawjson.Int(rawjson.At(user, "id")), Login: field(user, "username")}
	if person.UserID <= 0 || person.Login == "" {
		return Person{}, errors.New("the site does not say who the user is")
	}
	if field(own, "app_id") != a.attempt.AppID {
		return person, ErrUnproven
	}
	passwords, err := call(ctx, a.account.Client, wprest.Get(passwordsRoute))
	switch {
	case err != nil:
		return person, err
	case ownuser.IsOwn(cfg, a.site.Settings(), user, passwords):
		return person, ErrAgentUser
	case editable.Status != http.StatusOK && !manages(user):
		return person, ErrNoRights
	}
	return person, nil
}

func manages(user jsontext.Value) bool {
	return slices.ContainsFunc(managing, func(capability string) bool { return wprest.IsTrue(rawjson.At(user, "capabilities", capability)) })
}

// Start returns the secret of a new session. It shares the person's credential if they have one that works, and makes one otherwise.
func (a *Arrival) Start(ctx context.Context, person Person, now time.Time) (secret string, err error) {
	db, secret := a.keeper.State.Store, rand.Text()
	session := store.PersonSession{Hash: hash(secret), Site: person.Site, UserID: person.UserID, Login: person.Login, ExpiresAt: now.Add(Session.Life)}
	if _, err := a.keeper.Account(ctx, person); err == nil {
		if added, err := db.AddPersonSession(ctx, session, nil); added || err != nil {
			return secret, err
		}
	} else if !errors.Is(err, ErrRevoked) {
		return "", err
	}
	fresh := credential{Login: person.Login, AppID: successorOf(a.keeper.State, a.attempt.AppID), Address: a.brought.Address}
	made, err := call(ctx, a.account.Client, &wprest.Call{
		Method: http.MethodPost, Route: passwordsRoute, Params: wprest.Texts("name", PasswordName(fresh.AppID), "app_id", fresh.AppID),
	})
	if err != nil {
		return "", err
	}
	if fresh.Password = field(made, "password"); fresh.Password == "" {
		return "", errors.New("the site's reply has no application password")
	}
	// WordPress rewrites the user's passwords at the first use of one, so that happens during this turn.
	if _, err := a.site.Client(fresh.user()).Probe(ctx); err != nil {
		return "", err
	}
	row, err := a.keeper.seal(fresh.AppID, person.Site, fresh)
	if err == nil {
		// If another sign-in has stored one meanwhile, this one is not stored, and so Leave deletes it.
		_, err = db.AddPersonSession(ctx, session, &row)
	}
	return secret, err
}

// PasswordName is what a person sees in their profile. Older WordPress refuses a name that the user has already.
func PasswordName(appID string) string { return "Agent gateway sign-in " + appID[:6] }
