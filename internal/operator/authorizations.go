package operator

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"time"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/state/store"
)

// This file takes a client from its registration to a person's consent. Strangers can ask for all that comes
// before consent, so none of it is stored: the client and the browser carry it, sealed.

const (
	registrationPurpose  = "oauth registration"
	authorizationPurpose = "oauth authorization"
)

var (
	// ErrAuthorizationSpent means that a request for a connection has expired, or was never made.
	ErrAuthorizationSpent = errors.New("this request to connect has expired; start again in the assistant")
	// ErrTooManyConnections means that a person must end a connection before they make another.
	ErrTooManyConnections = fmt.Errorf("you have %d connections, which is the most; end one that you no longer use", store.MostConnections)
)

// RegisterClient returns the id of a client, which holds its whole registration.
func (o *Operator) RegisterClient(client oauthclient.Client) (id string, err error) {
	client.ID = ""
	return o.sealText(registrationPurpose, client)
}

// RegisteredClient returns the client that RegisterClient gave the id to, or nil.
func (o *Operator) RegisteredClient(_ context.Context, id string) (*oauthclient.Client, error) {
	client := new(oauthclient.Client)
	if !o.unsealText(registrationPurpose, id, client) {
		return nil, nil
	}
	client.ID = id
	return client, nil
}

// SpendAssertion reports whether a client's assertion is used for the first time, on any replica.
func (o *Operator) SpendAssertion(ctx context.Context, id string, until time.Time) (first bool, err error) {
	return o.State.Store.SpendAssertion(ctx, id, until)
}

// SealAuthorization returns the text that the consent page takes as its request.
func (o *Operator) SealAuthorization(a grant.Authorization) (request string, err error) {
	return o.sealText(authorizationPurpose, a)
}

// ShowAuthorization returns what a client has asked for, or ErrAuthorizationSpent. Whoever has the request may see it, even before they sign in.
func (o *Operator) ShowAuthorization(request string) (*grant.Authorization, error) {
	a := new(grant.Authorization)
	if !o.unsealText(authorizationPurpose, request, a) || !time.Now().Before(a.ExpiresAt) || !o.Config().Connects() {
		return nil, ErrAuthorizationSpent
	}
	return a, nil
}

// Connect answers a request, and returns the address that takes the answer to the client. If allow is set, by must be a
// person who may hand over the agent. Anyone may deny, which changes nothing.
func (o *Operator) Connect(ctx context.Context, by Actor, request, agent string, allow bool) (redirect string, err error) {
	a, err := o.ShowAuthorization(request)
	if err != nil {
		return "", err
	}
	if !allow {
		return a.Refused(grant.Refuse(grant.AccessDenied, "the person did not allow the connection")), nil
	}
	err = o.do(ctx, by, action{
		name: "connection.start", needs: needsControls, forPeople: true,
		check: func(w *work) error {
			if by.Person == nil {
				return ErrNotAllowed
			}
			return w.mayConnect(ctx, *by.Person, agent)
		},
		act: func(w *work) error {
			code, err := w.connect(ctx, a, agent)
			if err == nil {
				redirect = a.Granted(code)
			}
			return err
		},
	})
	return redirect, err
}

// connect returns the code of a new connection, once that is on record.
func (w *work) connect(ctx context.Context, a *grant.Authorization, agent string) (code string, err error) {
	redirect, err := url.Parse(a.RedirectURI)
	if err != nil {
		return "", err
	}
	person, nonce := w.by.Person, rand.Text()
	token, err := w.state.Tokens.Connect(ctx, agent, store.Connection{
		Site: person.Site, PersonID: person.UserID, Login: person.Login, Resource: a.Resource, NonceHash: grant.Digest(nonce),
		ClientID: a.ClientID, ClientName: a.ClientName, ClientHost: redirect.Hostname(),
	}, grant.CodeLife)
	if errors.Is(err, store.ErrTooManyConnections) {
		return "", ErrTooManyConnections
	} else if err != nil {
		return "", err
	}
	err = w.recordFirst(connectionRecord(token, fmt.Sprintf("For the client %s, which calls itself %q and is answered at %s.", a.ClientID, a.ClientName, redirect.Hostname())))
	if err != nil {
		_, revokeErr := w.state.Tokens.Revoke(context.WithoutCancel(ctx), token.ID)
		return "", errors.Join(err, revokeErr)
	}
	return w.state.Grants.Sign(grant.Secret{Connection: token.ID, Nonce: nonce, Redirect: grant.Digest(a.RedirectURI), Challenge: a.Challenge})
}

func (o *Operator) sealText(purpose string, value any) (string, error) {
	sealed, err := o.State.SealJSON(purpose, value)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

func (o *Operator) unsealText(purpose, text string, into any) bool {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	return err == nil && o.State.UnsealJSON(purpose, sealed, into) == nil
}
