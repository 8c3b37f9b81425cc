package console

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text"
)

// page is what a template is given. Data is its own.
type page struct {
	Name, Title    string
	Operator, CSRF string
	// Site is the address of the person's site, or "" for an operator of all sites.
	Site string
	// OtherSites are those that the person can switch to. One without a session asks them to sign in.
	OtherSites []loginChoice
	// Manage says whether to offer what only a site's administrator may do.
	Manage bool
	// Connects says whether the person can have connections.
	Connects bool
	Data     any
}

func (c *console) render(r *request, status int, name, title string, data any) error {
	p := page{Name: name, Title: title, Operator: r.actor.Name, CSRF: r.csrfToken(), Manage: r.actor.Person == nil, Data: data}
	if person := r.actor.Person; person != nil {
		p.Site, p.Connects = c.hostOf(person.Site), c.Operator.Config().Connects()
		for _, site := range c.sites() {
			if site != person.Site {
				p.OtherSites = append(p.OtherSites, loginChoice{c.hostOf(site), "/?" + loginQuery(site, "").Encode()})
			}
		}
		// A site that has just failed is not asked again. Without an answer the page offers less.
		if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			rights, _ := c.Operator.Rights(r.Context(), r.actor)
			p.Manage = rights.Manage
		}
	}
	var html bytes.Buffer
	if err := c.templates().ExecuteTemplate(&html, name+".html", p); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	writeVisible(r.w, html.Bytes())
	return nil
}

func (c *console) functions() template.FuncMap {
	return template.FuncMap{
		"root":     func() string { return c.address().EscapedPath() },
		"relative": func(t time.Time) string { return relative(t, c.Now()) },
		"stamp":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"at":       c.at,
		"clock":    func(t time.Time) string { return clock(t, c.Now(), "15:04") },
		"exact":    func(t time.Time) string { return clock(t, c.Now(), "15:04:05") },
		"lacked":   lacked,
		"sent":     sent,
		"duration": text.Duration,
		"count":    text.Count,
		"isWeb":    isWeb,
		"sentence": sentence,
	}
}

func isWeb(link string) bool {
	u, err := url.Parse(link)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// problem is an error that the person can mend.
type problem struct {
	status       int
	Title, Cause string
}

func (p *problem) Error() string { return p.Cause }

var (
	errNoPage = &problem{http.StatusNotFound, "Not found", "There is nothing at this address, or it is no longer kept."}
	errForged = &problem{http.StatusForbidden, "Nothing was done", "The form did not come from this session's own pages. Open the page again, and repeat the action there."}
)

func badInput(format string, args ...any) error {
	return &problem{http.StatusBadRequest, "Nothing was done", fmt.Sprintf(format, args...)}
}

func (c *console) fail(r *request, err error) {
	p, expected := errors.AsType[*problem](err)
	switch {
	case expected:
	case errors.Is(err, approval.ErrNotFound), errors.Is(err, undo.ErrNotFound), errors.Is(err, operator.ErrNoAgent):
		p = errNoPage
	case errors.Is(err, operator.ErrNotAllowed):
		p = &problem{http.StatusForbidden, "Nothing was done", err.Error()}
	case r.Context().Err() != nil:
		return
	default:
		c.Log.Error("the console failed", "route", r.Pattern, "cause", err)
		p = &problem{http.StatusServiceUnavailable, "The gateway failed", "Its log has the cause."}
		if r.actor.Name != "" {
			p.Cause = err.Error()
		}
	}
	if err := c.render(r, p.status, "problem", p.Title, p); err != nil {
		http.Error(r.w, p.Title, p.status)
	}
}
