package operator

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/internal/state/store"
	"wp-agent-gateway/internal/wp/account"
)

// This file signs people in with WordPress, and looks after their credentials.

// ErrSignInRevoked means that WordPress no longer takes a person's credential, which has ended their sessions and connections.
var ErrSignInRevoked = signin.ErrRevoked

// ErrNoSignIn means that no site of that name has sign_in.
var ErrNoSignIn = errors.New("the site has no sign-in")

// personAccount returns an account that acts as the person. It is for checking their rights, and for nothing else.
// The error is ErrSignInRevoked if they have no credential that works, and wraps a site.Fault if the site cannot be asked.
func (w *work) personAccount(ctx context.Context, person signin.Person) (*account.Account, error) {
	return w.keeper().Account(ctx, person)
}

// releasePerson follows the end of a session or a connection. If that was the person's last, it deletes their credential.
// Housekeeping makes up for a failure, so the end stands. The action needs the state.
func (w *work) releasePerson(ctx context.Context, person signin.Person) {
	_ = w.keeper().Release(context.WithoutCancel(ctx), time.Now(), person.Owns)
}

func (o *Operator) keeperOf(s *state.State) signin.Keeper {
	if o.runner == nil {
		return signin.Keeper{State: s, Site: func(string) *account.Site { return nil }}
	}
	return signin.Keeper{State: s, Site: o.runner.Site, Ended: o.signInEnded}
}

func (w *work) keeper() signin.Keeper     { return w.operator.keeperOf(w.state) }
func (o *Operator) keeper() signin.Keeper { return o.keeperOf(o.State) }

// AuthorizationPage returns where a site's users approve a sign-in, or ErrNoSignIn or signin.ErrPasswordsOff.
func (o *Operator) AuthorizationPage(ctx context.Context, site string) (*url.URL, error) {
	wordpress := o.runner.Site(site)
	if wordpress == nil || !wordpress.Settings().SignIn {
		return nil, ErrNoSignIn
	}
	return signin.AuthorizationPage(ctx, wordpress)
}

// Callback is what a browser brings back from WordPress.
type Callback struct {
	Attempt         signin.Attempt
	Login, Password string
	// Browser is the secret in its cookie, and From its address.
	Browser, From string
}

// SignInPerson returns the secret of a new session. Whatever the outcome, and even if
// the browser leaves, the password that it brought is deleted if WordPress made it for this attempt.
func (o *Operator) SignInPerson(ctx context.Context, c Callback, now time.Time) (session string, err error) {
	detached := context.WithoutCancel(ctx)
	ctx, cancel := context.WithTimeout(detached, signin.ArrivalTime)
	defer cancel()
	arrival, err := o.keeper().Arrive(ctx, c.Attempt, c.Login, c.Password, now)
	if err != nil {
		return "", err
	}
	defer arrival.Leave(detached, now) //nolint:errcheck // Housekeeping tries again, and logs the cause.
	person, err := arrival.Identify(ctx, o.Config(), c.Browser, now)
	if err != nil {
		o.recordRefusedSignIn(ctx, person, c.From, err)
		return "", err
	}
	err = o.do(ctx, AsPerson(person), action{name: "console.signin", needs: needsState, forPeople: true, act: func(w *work) error {
		if err := w.recordFirst(audit.Record{Detail: "From " + c.From + "."}); err != nil {
			return err
		}
		session, err = arrival.Start(ctx, person, now)
		return err
	}})
	if err != nil {
		return "", err
	}
	_ = o.WithholdCredentials(ctx) // A gateway also does that every second.
	return session, nil
}

// recordRefusedSignIn is bounded, since on many sites anyone can become a user.
func (o *Operator) recordRefusedSignIn(ctx context.Context, person signin.Person, from string, cause error) {
	refused := errors.Is(cause, signin.ErrUnproven) || errors.Is(cause, signin.ErrAgentUser) || errors.Is(cause, signin.ErrNoRights)
	if !refused || person.UserID == 0 || !o.refusedSignIns.AllowNamed(fmt.Sprint(person.Site, " ", person.UserID)) {
		return
	}
	// The refusal stands even if this fails.
	_ = o.do(ctx, AsPerson(person), action{name: "console.signin", needs: needsState, forPeople: true, act: func(*work) error {
		return &Refusal{Message: fmt.Sprintf("From %s. Refused because %v.", from, cause)}
	}})
}

// TurnAwayPerson is for a callback that is over a limit. Housekeeping deletes its password, unless it comes again first.
func (o *Operator) TurnAwayPerson(ctx context.Context, c Callback, now time.Time) error {
	return o.keeper().TurnAway(context.WithoutCancel(ctx), c.Attempt, c.Login, c.Password, now)
}

// ConfirmPerson returns ErrSignInRevoked if the person has revoked their credential in WordPress.
// A site that is down is no error here, since each action asks it for the person's rights.
func (o *Operator) ConfirmPerson(ctx context.Context, person signin.Person) error {
	if _, err := o.keeper().Account(ctx, person); errors.Is(err, ErrSignInRevoked) {
		return err
	}
	return nil
}

// TidyPeople ends what people hold on sites that have lost sign_in, and deletes each credential that nothing needs.
func (o *Operator) TidyPeople(ctx context.Context, now time.Time) error {
	return errors.Join(o.keeper().EndWithoutSignIn(ctx, now), o.keeper().Release(ctx, now, nil))
}

// WithholdCredentials counts people's credentials among the secrets that reach no agent, whichever replica made them.
func (o *Operator) WithholdCredentials(ctx context.Context) error {
	rows, err := o.State.Store.KeptCredentials(ctx)
	if err != nil {
		return err
	}
	set, err := o.keeper().Secrets(rows)
	if err == nil {
		o.runner.Withhold(set)
	}
	return err
}

// endAllSessions ends every session and link, and deletes the credentials that only those needed.
// left tells of any that a site has not deleted yet.
func (w *work) endAllSessions(ctx context.Context) (left, err error) {
	if err := w.store.DeleteConsoleKeys(ctx); err != nil {
		return nil, err
	}
	return w.keeper().Release(ctx, time.Now(), func(c store.Credential) bool { return c.UserID != 0 }), nil
}
