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
func (c *console) signedIn(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		cookie, err := v.Cookie(c.cookie("", 0).Name)
		if err != nil {
			return errSignedOut
		}
		v.operator, err = signin.Session.Person(v.Context(), c.Operator.State.Store, cookie.Value, c.Now())
		if err != nil {
			return err
		}
		if v.operator == "" {
			return errSignedOut
		}
		v.session = cookie.Value
		if v.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.PostForm.Get("csrf")), []byte(v.csrfToken())) != 1 {
			return errForged
		}
		return handle(v)
	}
}

func (v *visit) csrfToken() string { return signin.CSRFToken(v.session) }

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

func (c *console) linkPerson(v *visit, code string) (string, error) {
	person, err := signin.Link.Person(v.Context(), c.Operator.State.Store, code, c.Now())
	if err == nil && person == "" {
		return "", errLinkSpent
	}
	return person, err
}

// showSignIn spends nothing, because chats and mail scanners open links too.
func (c *console) showSignIn(v *visit) error {
	code := v.Form.Get("code")
	if code == "" {
		return errSignedOut
	}
	person, err := c.linkPerson(v, code)
	if err != nil {
		return err
	}
	return c.render(v, http.StatusOK, "signin", "Sign in", struct{ Operator, Code string }{person, code})
}

func (c *console) signIn(v *visit) error {
	code := v.PostForm.Get("code")
	person, err := c.linkPerson(v, code)
	if err != nil {
		return err
	}
	session, err := c.Operator.SignIn(v.Context(), person, code, v.RemoteAddr, c.Now())
	if errors.Is(err, operator.ErrLinkSpent) {
		return errLinkSpent
	} else if err != nil {
		return err
	}
	http.SetCookie(v.w, c.cookie(session, signin.Session.Life))
	return c.redirect(v, "/")
}

func (c *console) signOut(v *visit) error {
	ended, err := c.Operator.SignOut(v.Context(), v.operator, v.session)
	if ended {
		http.SetCookie(v.w, c.cookie("", -time.Second))
	}
	if err != nil {
		return err
	}
	return c.redirect(v, "/signin")
}
