package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"wp-agent-gateway/internal/memory/strangers"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/operator/signin"
)

// This file has the pages that sign a person in with WordPress.

// browserCookie ties an attempt to the browser that began it.
const browserCookie = "gateway_browser"

// These are the failures that have no error of their own in package signin.
var (
	errDeclined   = errors.New("declined in WordPress")
	errSiteFailed = errors.New("the site failed")
)

// failures are named in an address, so that their page is not the one whose address holds a password.
var failures = map[string]struct {
	err    error
	status int
	cause  string
}{
	"declined": {errDeclined, http.StatusUnauthorized, "You did not approve the connection in WordPress, so you are not signed in."},
	"stale":    {signin.ErrStale, http.StatusForbidden, "That sign-in has been used, took too long or began in another browser. Start again here, with cookies allowed."},
	"unproven": {signin.ErrUnproven, http.StatusForbidden, "WordPress did not confirm that sign-in. Start again here. If it happens again, ask whoever runs the gateway to run \"gateway doctor\"."},
	"agent":    {signin.ErrAgentUser, http.StatusForbidden, "That WordPress user was created for an agent, and cannot sign in. Log in to WordPress as yourself, and start again."},
	"rights": {signin.ErrNoRights, http.StatusForbidden, "Your WordPress account cannot edit or manage anything on this site, so there is nothing for it to decide here. " +
		"Log in to WordPress with another account, or ask an administrator for a role such as editor."},
	"off": {signin.ErrPasswordsOff, http.StatusServiceUnavailable, "Application passwords are turned off on this site, or for your account, and signing in needs them. " +
		"Ask an administrator to allow them: WordPress offers them only over HTTPS, and a security plugin may have disabled them."},
	"site": {errSiteFailed, http.StatusBadGateway, "The sign-in could not be completed with WordPress. Try again in a moment. The gateway's log has the cause."},
}

// addLogin bounds callbacks more tightly, since each tries a password at the site, where a security plugin may count failures.
func (c *console) addLogin(mux *http.ServeMux) {
	c.logins = strangers.New(strangers.Rate{Every: time.Second / 2, Burst: 100}, strangers.Rate{Every: time.Second / 20, Burst: 400})
	c.callbacks = strangers.New(strangers.Rate{Every: time.Second, Burst: 40}, strangers.Rate{Every: time.Second / 4, Burst: 160})
	c.turnedAway = strangers.New(strangers.Rate{Every: 10 * time.Second, Burst: 40}, strangers.Rate{Every: time.Second, Burst: 400})
	c.loginFailures.First, c.loginFailures.Interval = 20, time.Minute
	mux.Handle("GET /signin", c.open(c.showLogin))
	mux.Handle("GET /login", c.open(c.login))
	mux.Handle("GET /callback", c.open(c.callback))
}

// loginPage offers a sign-in for each site.
type loginPage struct {
	Cause   string
	Choices []loginChoice
}

type loginChoice struct{ Host, Path string }

// sites returns the names of those that have sign_in.
func (c *console) sites() []string {
	all := c.Operator.Config().Sites
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !all[name].SignIn })
}

// offerLogin shows links and not forms, because form-action would keep Chromium from following the redirect to WordPress.
func (c *console) offerLogin(r *request, status int, cause, site, next string) error {
	page, names := loginPage{Cause: cause}, c.sites()
	if slices.Contains(names, site) {
		names = []string{site}
	}
	for _, name := range names {
		page.Choices = append(page.Choices, loginChoice{c.hostOf(name), "/login?" + loginQuery(name, next).Encode()})
	}
	return c.render(r, status, "login", "Sign in", page)
}

// hostOf returns a site's address without its scheme, which is how people know it.
func (c *console) hostOf(site string) string {
	if settings := c.Operator.Config().Sites[site]; settings != nil {
		_, site, _ = strings.Cut(settings.URL, "://")
	}
	return site
}

func loginQuery(site, next string) url.Values {
	query := url.Values{"site": {site}}
	if next != "" {
		query.Set("next", next)
	}
	return query
}

// showLogin is where a sign-out or a failed sign-in ends.
func (c *console) showLogin(r *request) error {
	status, cause := http.StatusUnauthorized, errSignedOut.Cause
	if failure, ok := failures[r.Form.Get("problem")]; ok {
		status, cause = failure.status, failure.cause
	}
	return c.offerLogin(r, status, cause, r.Form.Get("site"), c.localPath(r.Form.Get("next")))
}

// login sends the browser to WordPress. It stores nothing.
func (c *console) login(r *request) error {
	site, next := r.Form.Get("site"), cmp.Or(c.localPath(r.Form.Get("next")), c.wayBack(r))
	if names := c.sites(); site == "" && len(names) != 1 {
		return c.offerLogin(r, http.StatusOK, "Choose your site.", "", next)
	} else if site == "" {
		site = names[0]
	}
	if err := r.within(c.logins); err != nil {
		return err
	}
	settings := c.Operator.Config().Sites[site]
	page, err := c.authorizationPage(r, site)
	if settings == nil || errors.Is(err, operator.ErrNoSignIn) {
		return c.offerLogin(r, http.StatusNotFound, "No site of that name lets its users sign in here.", "", next)
	} else if err != nil {
		failure := failures[c.nameOf(err, site)]
		return c.offerLogin(r, failure.status, failure.cause, site, next)
	}
	// Attempts in several tabs share the secret, so that none spoils another.
	browser := c.cookieValue(r, browserCookie)
	if len(browser) != len(rand.Text()) {
		browser = rand.Text()
	}
	attempt := signin.NewAttempt(c.Operator.State, settings, browser, c.shorten(r, next), c.Now())
	state, err := attempt.Seal(c.Operator.State)
	if err != nil {
		return err
	}
	back, query := c.base(r)+"/callback?state="+state, page.Query()
	query.Set("app_name", signin.PasswordName(attempt.AppID))
	query.Set("app_id", attempt.AppID)
	query.Set("success_url", back)
	query.Set("reject_url", back+"&success=false")
	page.RawQuery = query.Encode()
	c.setCookie(r, browserCookie, browser, signin.AttemptLife)
	http.Redirect(r.w, r.Request, page.String(), http.StatusSeeOther)
	return nil
}

// knownPage is a site's last answer to where its users approve a sign-in. The site is asked for one stranger at a time.
type knownPage struct {
	sync.Mutex
	page  *url.URL
	err   error
	asked time.Time
}

func (c *console) authorizationPage(r *request, site string) (url.URL, error) {
	if !slices.Contains(c.sites(), site) {
		return url.URL{}, operator.ErrNoSignIn
	}
	entry, _ := c.pages.LoadOrStore(site, new(knownPage))
	known, arrived := entry.(*knownPage), time.Now()
	known.Lock()
	defer known.Unlock()
	// One answer serves all who waited for it.
	if known.asked.Before(arrived) {
		known.page, known.err = c.Operator.AuthorizationPage(context.WithoutCancel(r.Context()), site)
		known.asked = time.Now()
	}
	if known.err != nil {
		return url.URL{}, known.err
	}
	return *known.page, nil
}

// callback is where WordPress sends the browser back. Its address holds a password, so it leads on at once.
func (c *console) callback(r *request) error {
	r.w.Header().Set("Referrer-Policy", "no-referrer")
	attempt, ours := signin.OpenAttempt(c.Operator.State, r.Form.Get("state"))
	next := c.expand(r, attempt.Next)
	var err error
	switch {
	case !ours:
		err = signin.ErrStale
	case r.Form.Get("error") == "disabled":
		err = signin.ErrPasswordsOff
	case !r.Form.Has("password"):
		err = errDeclined
	default:
		// A refusal here leaves the attempt and the address as they are, so that a reload completes it.
		if err := r.within(c.callbacks); err != nil {
			if c.turnedAway.Allow(r.Request) {
				_ = c.Operator.TurnAwayPerson(r.Context(), c.brought(r, attempt), c.Now()) // Failing that, the person's next sign-in deletes it.
			}
			return err
		}
		err = c.startSession(r, attempt)
	}
	if err == nil {
		return c.arriveAt(r, next)
	}
	query := loginQuery(attempt.Site, next)
	query.Set("problem", c.nameOf(err, attempt.Site))
	return c.redirect(r, "/signin?"+query.Encode())
}

func (c *console) brought(r *request, attempt signin.Attempt) operator.Callback {
	return operator.Callback{
		Attempt: attempt, Login: r.Form.Get("user_login"), Password: r.Form.Get("password"),
		Browser: c.cookieValue(r, browserCookie), From: r.RemoteAddr,
	}
}

// IsCallback reports whether a request brings a browser back from a sign-in that this installation began.
func IsCallback(o *operator.Operator, r *http.Request) bool {
	if r.URL.Path != Root+"/callback" {
		return false
	}
	_, ours := signin.OpenAttempt(o.State, r.URL.Query().Get("state"))
	return ours
}

func (c *console) startSession(r *request, attempt signin.Attempt) error {
	held, err := c.heldSessions(r)
	if err != nil {
		return err
	}
	secret, err := c.Operator.SignInPerson(r.Context(), c.brought(r, attempt), c.Now())
	earlier := slices.IndexFunc(held, func(s heldSession) bool { return s.person.Site == attempt.Site })
	if errors.Is(err, signin.ErrStale) && earlier >= 0 && attempt.IsOpenTo(c.cookieValue(r, browserCookie), c.Now()) {
		return nil // This browser has approved twice, and the first has signed it in.
	} else if err != nil {
		return err
	}
	if earlier >= 0 {
		// The new session stands even if this fails, and the earlier one then expires.
		_, _ = c.Operator.SignOut(r.Context(), operator.AsPerson(held[earlier].person), held[earlier].secret)
		held = slices.Delete(held, earlier, earlier+1)
	}
	c.keepSessions(r, append([]heldSession{{secret: secret}}, held...))
	return nil
}

// nameOf returns the name of the failure that an error is, and logs one that the person cannot mend.
func (c *console) nameOf(err error, site string) string {
	for name, failure := range failures {
		if errors.Is(err, failure.err) {
			return name
		}
	}
	c.loginFailures.Do(func() {
		c.Log.Warn("a person could not sign in; gateway doctor gives the remedy", "site", site, "cause", err)
	})
	return "site"
}
