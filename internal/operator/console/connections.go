package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/state/store"
)

// This file has the page on which people see and end their own connections.

type connectionsPage struct {
	// Address is what a person gives to an assistant.
	Address     string
	Site        string
	Connections []connectionRow
	// Others lead to the same page for the other sites.
	Others []loginChoice
}

type connectionRow struct {
	authn.Token
	// Publisher is the host of the client's document, if it has one.
	Publisher string
	Used      store.Use
}

func (c *console) showConnections(r *request) error {
	connections, err := c.Operator.ListConnections(r.Context(), r.actor)
	if err != nil {
		return err
	}
	uses, _ := c.Operator.TokenUses(r.Context(), r.actor) // A connection can be ended without them, as while the site is down.
	own := r.actor.Person.Site
	page := connectionsPage{Address: strings.TrimSuffix(c.base(r), Root) + "/mcp", Site: c.hostOf(own)}
	for _, token := range slices.Backward(connections) {
		page.Connections = append(page.Connections, connectionRow{token, oauthclient.Publisher(token.Connection.ClientID), uses[token.ID]})
	}
	for _, site := range c.connectingSites("") {
		if site != own {
			page.Others = append(page.Others, loginChoice{c.hostOf(site), "/connections?site=" + url.QueryEscape(site)})
		}
	}
	return c.render(r, http.StatusOK, "connections", "Your connections", page)
}

func (c *console) endConnection(r *request) error {
	err := c.Operator.EndConnection(context.WithoutCancel(r.Context()), r.actor, r.PathValue("id"))
	if errors.Is(err, store.ErrUnknownToken) {
		return errNoPage
	} else if err != nil {
		return err
	}
	return c.redirect(r, "/connections")
}
