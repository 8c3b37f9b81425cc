package console

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"time"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
)

const operatorCookie = "gateway_session"

var (
	errSignedOut = &problem{http.StatusUnauthorized, "Sign in", "You are not signed in, or your session has ended."}
	errLinkSpent = &problem{http.StatusUnauthorized, "Sign in", "This link has been used, has expired or is incomplete."}
)

// signedIn admits a session, and for an action only one that shows its CSRF token.
func (c *console) signedIn(handle func(*request) error) func(*request) error {
	return func(r *request) error {
		err := c.serveSession(r, handle)
		if errors.Is(err, errSignedOut) || errors.Is(err, operator.ErrSignInRevoked) {
			c.keepReason(r)
			return c.askToSignIn(r)
		} else if errors.Is(err, errForged) {
			c.keepReason(r) // The person may have signed in again in another tab.
		}
		return err
	}
}

func (c *console) serveSession(r *request, handle func(*request) error) error {
	find := c.findOperator
	if c.Public {
		find = c.findPerson
	}
	switch err := find(r); {
	case err != nil:
		return err
	case r.Method == http.MethodPost && !r.showsTokenOf(r.session):
		return errForged
	}
	c.forgetReason(r)
	if c.Public {
		return c.asPerson(r, handle)
	}
	return handle(r)
}

func (c *console) findOperator(r *request) error {
	secret := c.cookieValue(r, operatorCookie)
	name, err := signin.Session.Person(r.Context(), c.Operator.State.Store, secret, c.Now())
	if name == "" {
		return cmp.Or(err, error(errSignedOut))
	}
	r.actor, r.session = operator.Named(name), secret
	return nil
}

func (r *request) csrfToken() string { return signin.CSRFToken(r.session) }

func (r *request) showsTokenOf(session string) bool {
	return subtle.ConstantTimeCompare([]byte(r.PostForm.Get("csrf")), []byte(signin.CSRFToken(session))) == 1
}

// askToSignIn remembers where the browser was going, for the sign-in to end there.
func (c *console) askToSignIn(r *request) error {
	r.actor, r.session = operator.Actor{}, ""
	next := c.localPath(r.pageToResume())
	if next != "" {
		c.keepWayBack(r, next)
	}
	if !c.Public {
		return errSignedOut
	}
	return c.offerLogin(r, http.StatusUnauthorized, errSignedOut.Cause, c.siteOf(r), next)
}

// showSignIn spends nothing, because chats and mail scanners open links too.
func (c *console) showSignIn(r *request) error {
	code := r.Form.Get("code")
	if code == "" {
		return errSignedOut
	}
	person, err := signin.Link.Person(r.Context(), c.Operator.State.Store, code, c.Now())
	if person == "" {
		return cmp.Or(err, error(errLinkSpent))
	}
	return c.render(r, http.StatusOK, "signin", "Sign in", struct{ Operator, Code, View string }{person, code, rand.Text()})
}

func (c *console) signIn(r *request) error {
	session, err := c.Operator.SignIn(r.Context(), r.PostForm.Get("code"), r.PostForm.Get("view"), r.RemoteAddr, c.Now())
	if errors.Is(err, operator.ErrLinkSpent) {
		return errLinkSpent
	} else if err != nil {
		return err
	}
	c.setCookie(r, operatorCookie, session, signin.Session.Life)
	return c.arriveAt(r, c.wayBack(r))
}

func (c *console) signOut(r *request) error {
	if c.Public {
		return c.signOutPerson(r)
	}
	ended, err := c.Operator.SignOut(r.Context(), r.actor, r.session)
	if ended {
		c.setCookie(r, operatorCookie, "", -time.Second)
	}
	if err != nil {
		return err
	}
	return c.redirect(r, "/signin")
}
