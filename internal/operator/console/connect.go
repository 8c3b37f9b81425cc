package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
)

// This file has the page on which a person hands an agent to an assistant.

// consentPolicy has no form-action, which Chromium holds against every redirect that follows
// a form, and nobody knows where a client's own redirects lead. The page runs no script all the same.
var consentPolicy = strings.Replace(contentPolicy, " form-action 'self';", "", 1)

var errRequestSpent = &problem{http.StatusBadRequest, "Start again", "This request to connect has expired or is incomplete. Go back to your assistant, and connect again."}

type consentPage struct {
	Request string
	// Name is the client's own word. Publisher is the host of its document, if it has one.
	Name, Publisher string
	// Host is that of Redirect.
	Redirect, Host string
	Loopback       bool
	// Site is where the person is signed in, and SiteConnects says whether it has an agent for this request.
	Site         string
	SiteConnects bool
	// Sites lead to a sign-in, or else to the same page for another site.
	Sites  []loginChoice
	Agents []plainWords
	// Lacked are the capabilities for want of which there are no Agents.
	Lacked []string
	// Full is set if the person has as many connections as they may.
	Full string

	resource string
}

func (c *console) addConnect(mux *http.ServeMux) {
	mux.Handle("GET "+grant.ConsentPath, c.open(c.showConsent))
	mux.Handle("POST "+grant.ConsentPath, c.open(c.answerConsent))
	mux.Handle("GET /connections", c.open(c.signedIn(c.showConnections)))
	mux.Handle("POST /connections/{id}/end", c.open(c.signedIn(c.endConnection)))
}

// readConsent describes the client of a request, which anyone who has the request may see.
func (c *console) readConsent(r *request) (*consentPage, error) {
	request := r.Form.Get("request")
	a, err := c.Operator.ShowAuthorization(request)
	// Without public_url, whoever made the request chose its issuer by their Host header. An answer
	// under another server's name would have the client take its code there (RFC 9207).
	if err != nil || hostnameOf(a.Issuer) != hostnameOf(c.base(r)) {
		return nil, errRequestSpent
	}
	redirect, err := url.Parse(a.RedirectURI)
	if err != nil {
		return nil, err
	}
	return &consentPage{
		Request: request, Name: a.ClientName, Publisher: oauthclient.Publisher(a.ClientID), resource: a.Resource,
		Redirect: a.RedirectURI, Host: strings.ToLower(redirect.Host), Loopback: oauthclient.IsLoopback(a.RedirectURI),
	}, nil
}

// hostnameOf leaves out the port, since every port of a host is sent its cookies anyway.
func hostnameOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Hostname())
}

func (c *console) showConsent(r *request) error {
	page, err := c.readConsent(r)
	if err != nil {
		return err
	}
	// Where one of several sites can be meant, a session at another must not be taken for the person's choice.
	if sites := c.connectingSites(page.resource); len(sites) == 1 && len(c.sites()) > 1 && r.Form.Get("site") != sites[0] {
		return c.redirect(r, page.path(sites[0]))
	}
	return c.asConsenter(r, page, func(r *request) error { return c.offerAgents(r, http.StatusOK, page) })
}

// answerConsent makes a connection for each click on Allow. One whose code the client does not use ends within minutes.
func (c *console) answerConsent(r *request) error {
	page, err := c.readConsent(r)
	if err != nil {
		return err
	}
	agent, allow := r.PostForm.Get("agent"), r.PostForm.Get("decision") == "allow"
	answer := func(r *request) error {
		if allow && agent == "" {
			return badInput("No agent was chosen. Go back and choose one.")
		}
		address, err := c.Operator.Connect(context.WithoutCancel(r.Context()), r.actor, page.Request, agent, allow)
		switch {
		case errors.Is(err, operator.ErrTooManyConnections):
			page.Full = err.Error()
			return c.offerAgents(r, http.StatusConflict, page)
		case errors.Is(err, operator.ErrAuthorizationSpent):
			return errRequestSpent
		case err != nil:
			return err
		}
		// A 307 would repeat the POST at the client.
		r.w.Header().Set("Location", address)
		r.w.WriteHeader(http.StatusSeeOther)
		return nil
	}
	if !allow { // Refusing needs no session.
		return answer(r)
	}
	return c.asConsenter(r, page, answer)
}

// asConsenter serves a person who is signed in. Anyone else is shown who is asking before they are sent on to WordPress.
func (c *console) asConsenter(r *request, page *consentPage, handle func(*request) error) error {
	err := c.serveSession(r, handle)
	if !errors.Is(err, errSignedOut) && !errors.Is(err, operator.ErrSignInRevoked) {
		return err
	}
	r.actor, r.session = operator.Actor{}, ""
	sites := c.connectingSites(page.resource)
	if site := r.Form.Get("site"); slices.Contains(sites, site) {
		sites = []string{site}
	}
	c.keepWayBack(r, page.path(""))
	for _, site := range sites {
		page.Sites = append(page.Sites, loginChoice{c.hostOf(site), "/login?" + loginQuery(site, page.path(site)).Encode()})
	}
	return c.renderConsent(r, http.StatusOK, page)
}

func (c *console) offerAgents(r *request, status int, page *consentPage) error {
	own := r.actor.Person.Site
	page.Site = c.hostOf(own)
	for _, site := range c.connectingSites(page.resource) {
		if site == own {
			page.SiteConnects = true
		} else {
			page.Sites = append(page.Sites, loginChoice{c.hostOf(site), page.path(site)})
		}
	}
	if !page.SiteConnects {
		return c.renderConsent(r, status, page)
	}
	agents, err := c.Operator.Connectable(r.Context(), r.actor)
	if err == nil && len(agents) == 0 {
		page.Lacked, err = c.Operator.LackedToConnect(r.Context(), r.actor)
	}
	if err != nil {
		return err
	}
	for _, agent := range agents {
		page.Agents = append(page.Agents, inPlainWords(agent.Agent, agent.Standing))
	}
	return c.renderConsent(r, status, page)
}

func (c *console) renderConsent(r *request, status int, page *consentPage) error {
	r.w.Header().Set("Content-Security-Policy", consentPolicy)
	return c.render(r, status, "connect", "Connect an assistant", page)
}

// path is the page's own, for a site or for any.
func (p *consentPage) path(site string) string {
	query := url.Values{"request": {p.Request}}
	if site != "" {
		query.Set("site", site)
	}
	return grant.ConsentPath + "?" + query.Encode()
}

// connectingSites names the sites that have an agent with connect, and the MCP server that the client has asked for.
func (c *console) connectingSites(resource string) (names []string) {
	cfg := c.Operator.Config()
	route, ofSite := strings.CutPrefix(resource, "/wp-json/")
	for _, agent := range cfg.Agents {
		if agent.Connect && (!ofSite || config.MCPServerAt(cfg.Sites[agent.Site], route) != nil) {
			names = append(names, agent.Site)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
