package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"time"

	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
)

var (
	errSignedOut = &problem{http.StatusUnauthorized, "Sign in", "You are not signed in, or your session has ended."}
	errLinkSpent = &problem{http.StatusUnauthorized, "Sign in", "This link has been used, has expired or is incomplete."}
)

// signedIn admits a session, and for an action only one that shows its CSRF token.
func (c *console) signedIn(handle func(*request) error) func(*request) error {
	return func(r *request) error {
		cookie, err := r.Cookie(c.cookie("", 0).Name)
		if err != nil {
			return errSignedOut
		}
		name, err := signin.Session.Person(r.Context(), c.Operator.State.Store, cookie.Value, c.Now())
		if err != nil {
			return err
		}
		if name == "" {
			return errSignedOut
		}
		r.actor, r.session = operator.Named(name), cookie.Value
		if r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(r.PostForm.Get("csrf")), []byte(r.csrfToken())) != 1 {
			return errForged
		}
		return handle(r)
	}
}

func (r *request) csrfToken() string { return signin.CSRFToken(r.session) }

// cookie is Lax, not Strict, so that a webhook's link opens signed in from a chat or a mail.
func (c *console) cookie(value string, life time.Duration) *http.Cookie {
	cookie := &http.Cookie{
		Name: "gateway_session", Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if c.address().Scheme == "https" {
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true
	}
	return cookie
}

func (c *console) linkPerson(r *request, code string) (string, error) {
	person, err := signin.Link.Person(r.Context(), c.Operator.State.Store, code, c.Now())
	if err == nil && person == "" {
		return "", errLinkSpent
	}
	return person, err
}

// showSignIn spends nothing, because chats and mail scanners open links too.
func (c *console) showSignIn(r *request) error {
	code := r.Form.Get("code")
	if code == "" {
		return errSignedOut
	}
	person, err := c.linkPerson(r, code)
	if err != nil {
		return err
	}
	return c.render(r, http.StatusOK, "signin", "Sign in", struct{ Operator, Code string }{person, code})
}

func (c *console) signIn(r *request) error {
	code := r.PostForm.Get("code")
	person, err := c.linkPerson(r, code)
	if err != nil {
		return err
	}
	session, err := c.Operator.SignIn(r.Context(), operator.Named(person), code, r.RemoteAddr, c.Now())
	if errors.Is(err, operator.ErrLinkSpent) {
		return errLinkSpent
	} else if err != nil {
		return err
	}
	http.SetCookie(r.w, c.cookie(session, signin.Session.Life))
	return c.redirect(r, "/")
}

func (c *console) signOut(r *request) error {
	ended, err := c.Operator.SignOut(r.Context(), r.actor, r.session)
	if ended {
		http.SetCookie(r.w, c.cookie("", -time.Second))
	}
	if err != nil {
		return err
	}
	return c.redirect(r, "/signin")
}
