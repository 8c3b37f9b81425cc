package console

import (
	"crypto/subtle"
	"net/http"
	"time"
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
		if v.operator, err = c.Operator.State.Store.ConsoleOperator(v.Context(), hash(cookie.Value), sessionKey, c.Now()); err != nil {
			return err
		} else if v.operator == "" {
			return errSignedOut
		}
		v.session = cookie.Value
		if v.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.PostForm.Get("csrf")), []byte(v.csrfToken())) != 1 {
			return errForged
		}
		return handle(v)
	}
}

func (v *visit) csrfToken() string { return hash("csrf " + v.session) }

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

func (c *console) linkOperator(v *visit, code string) (string, error) {
	operator, err := c.Operator.State.Store.ConsoleOperator(v.Context(), hash(code), linkKey, c.Now())
	if err == nil && operator == "" {
		return "", errLinkSpent
	}
	return operator, err
}

// showSignIn spends nothing, because chats and mail scanners open links too.
func (c *console) showSignIn(v *visit) error {
	code := v.Form.Get("code")
	if code == "" {
		return errSignedOut
	}
	operator, err := c.linkOperator(v, code)
	if err != nil {
		return err
	}
	return c.render(v, http.StatusOK, "signin", "Sign in", struct{ Operator, Code string }{operator, code})
}

func (c *console) signIn(v *visit) error {
	code, s := v.PostForm.Get("code"), c.Operator.State.Store
	operator, err := c.linkOperator(v, code)
	if err != nil {
		return err
	}
	if first, err := s.DeleteConsoleKey(v.Context(), hash(code)); err != nil {
		return err
	} else if !first {
		return errLinkSpent
	}
	if err := c.Operator.Record(operator, "console.signin", "", "From "+v.RemoteAddr+"."); err != nil {
		return err
	}
	session, err := newKey(v.Context(), s, sessionKey, operator, c.Now(), sessionLife)
	if err != nil {
		return err
	}
	http.SetCookie(v.w, c.cookie(session, sessionLife))
	return c.redirect(v, "/")
}

func (c *console) signOut(v *visit) error {
	if _, err := c.Operator.State.Store.DeleteConsoleKey(v.Context(), hash(v.session)); err != nil {
		return err
	}
	http.SetCookie(v.w, c.cookie("", -time.Second))
	if err := c.Operator.Record(v.operator, "console.signout", "", ""); err != nil {
		return err
	}
	return c.redirect(v, "/signin")
}
