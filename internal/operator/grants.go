package operator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wp-agent-gateway/authn"
	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/state/store"
)

// This file is what a client does with its connection. An error that is no *grant.Error may pass, and has ended nothing.

var errEnded = grant.Refuse(grant.InvalidGrant, "the connection has ended or expired; connect again")

// ConnectionOf returns the id of the connection that a code, a refresh token or a good access token is of, or "".
func (o *Operator) ConnectionOf(ctx context.Context, secret string) (id string, err error) {
	if read := o.State.Grants.Read(secret); read != nil {
		return read.Connection, nil
	}
	switch token, err := o.State.Tokens.Verify(ctx, secret); {
	case errors.Is(err, authn.ErrUnavailable):
		return "", err
	case err != nil:
		return "", nil
	case token.Connection == nil:
		return "", grant.Refuse(grant.UnsupportedTokenType, "an operator issued that token, and only an operator can revoke it")
	default:
		return token.ID, nil
	}
}

// Exchange gives tokens for a code or a refresh token, if the connection's person may still hand over its agent.
func (o *Operator) Exchange(ctx context.Context, e grant.Exchange) (tokens *grant.Tokens, err error) {
	secret := o.State.Grants.Read(e.Secret)
	if secret == nil || secret.Kind() != e.Kind {
		return nil, grant.ErrUnknownSecret
	}
	var row store.Token
	err = o.do(ctx, Named(control.Gateway), action{
		name: revokeAction, needs: needsControls,
		check: func(w *work) (err error) {
			if row, err = w.clientsConnection(ctx, secret.Connection, e.Client); err != nil {
				return err
			}
			return e.Check(secret, row.Connection)
		},
		act: func(w *work) (err error) {
			tokens, err = w.renew(ctx, row, secret, cmp.Or(row.Connection.Resource, e.ResourcePath()))
			return err
		},
	})
	return tokens, err
}

// clientsConnection returns a connection that has not ended, once its client has proved who it is. That proof
// comes last, so that no stranger can have a document fetched or an assertion stored.
func (w *work) clientsConnection(ctx context.Context, id string, client grant.Client) (store.Token, error) {
	row, err := w.store.Token(ctx, id)
	switch {
	case errors.Is(err, store.ErrUnknownToken), err == nil && (row.Connection == nil || !IsLive(authn.FromRow(row), time.Now())):
		return row, errEnded
	case err != nil:
		return row, err
	case client.ID != row.Connection.ClientID:
		return row, grant.Refuse(grant.InvalidGrant, "that was issued to another client")
	}
	return row, client.Authenticate(ctx)
}

// renew ends the connection if its secret is reused, or its person has lost the right to it.
func (w *work) renew(ctx context.Context, row store.Token, secret *grant.Secret, resource string) (*grant.Tokens, error) {
	token, next := authn.FromRow(row), grant.Secret{Connection: row.ID, Nonce: secret.Nonce}
	advance := func(c *store.Connection, now time.Time) error {
		err := grant.Advance(c, secret.Generation, now)
		next.Generation = c.Generation
		return err
	}
	// A trial on the copy finds a reuse even while the site is down.
	err := advance(row.Connection, time.Now())
	// A code follows a consent, at which the person was checked.
	if err == nil && secret.Kind() == grant.Refresh {
		err = w.checkConnection(ctx, token)
	}
	tokens := new(grant.Tokens)
	if err == nil {
		tokens.Access, err = w.state.Tokens.Renew(ctx, authn.Renewal{ID: row.ID, Resource: resource, Life: grant.AccessLife, Idle: grant.IdleLife, Change: advance})
	}
	why := whyEnded(err)
	switch {
	case why != "":
		if err := w.endConnection(ctx, token, why); err != nil {
			return nil, err
		}
		return nil, grant.Refuse(grant.InvalidGrant, "the connection has been ended, because %s; connect again", why)
	case errors.Is(err, authn.ErrInvalid), errors.Is(err, authn.ErrRevoked), errors.Is(err, authn.ErrExpired):
		return nil, errEnded
	case err != nil:
		return nil, err
	}
	tokens.Refresh, err = w.state.Grants.Sign(next)
	return tokens, err
}

// Disconnect ends a connection at the wish of its client. One that has ended already is no error.
func (o *Operator) Disconnect(ctx context.Context, id string, client grant.Client) error {
	return o.do(ctx, Named(control.Gateway), action{name: revokeAction, needs: needsControls, act: func(w *work) error {
		row, err := w.clientsConnection(ctx, id, client)
		if errors.Is(err, errEnded) {
			return nil
		} else if err != nil {
			return err
		}
		return w.endConnection(ctx, authn.FromRow(row), "its client revoked it")
	}})
}
