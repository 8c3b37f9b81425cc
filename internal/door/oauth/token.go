package oauth

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/wp/site"
)

// token gives tokens for a code or a refresh token.
func (q *request) token() (*site.Reply, error) {
	form, err := q.form()
	if err != nil {
		return nil, cmp.Or(q.within(q.limits.strangers), err)
	}
	e := grant.Exchange{Kind: grant.Kind(form.Get("grant_type")), RedirectURI: form.Get("redirect_uri"), Verifier: form.Get("code_verifier")}
	if e.Secret = form.Get("refresh_token"); e.Kind == grant.Code {
		e.Secret = form.Get("code")
	}
	connection, err := q.admit(e.Secret)
	if err != nil {
		return nil, err
	}
	switch {
	case e.Kind == "":
		return nil, invalid("grant_type is missing")
	case e.Kind != grant.Code && e.Kind != grant.Refresh:
		return nil, grant.Refuse(grant.UnsupportedGrantType, "grant_type must be %s or %s", grant.Code, grant.Refresh)
	case e.Secret == "":
		return nil, invalid("the code or the refresh_token is missing")
	}
	if e.Client, err = q.client(form); err != nil {
		return nil, err
	}
	if connection == "" {
		return nil, grant.ErrUnknownSecret
	}
	if e.Kind == grant.Code && !verifierForm.MatchString(e.Verifier) {
		return nil, grant.Refuse(grant.InvalidGrant, "code_verifier must be 43 to 128 letters, digits and the signs - . _ ~")
	}
	var refused *grant.Error
	if e.Resource, refused = q.resource(form); refused != nil {
		return nil, refused
	}
	tokens, err := q.Server.Exchange(q.ctx, e)
	if err != nil {
		return nil, err
	}
	q.Header().Set("Pragma", "no-cache")
	return jsonReply(http.StatusOK, map[string]any{
		"access_token": tokens.Access, "token_type": "Bearer", "expires_in": int(grant.AccessLife.Seconds()),
		"refresh_token": tokens.Refresh, "scope": grantedScope,
	}), nil
}

// revoke is RFC 7009's endpoint, at which an unknown token is no error.
func (q *request) revoke() (*site.Reply, error) {
	form, err := q.form()
	if err != nil {
		return nil, cmp.Or(q.within(q.limits.strangers), err)
	}
	connection, err := q.admit(form.Get("token"))
	if err != nil {
		return nil, err
	}
	if form.Get("token") == "" {
		return nil, invalid("token is missing")
	}
	client, err := q.client(form)
	if err == nil && connection != "" {
		err = q.Server.Disconnect(q.ctx, connection, client)
	}
	if err != nil {
		return nil, err
	}
	return jsonReply(http.StatusOK, struct{}{}), nil
}

// admit counts a request against the connection that its secret is of, or else as a stranger's.
// So no flood of strangers keeps a client from refreshing.
func (q *request) admit(secret string) (connection string, err error) {
	if connection, err = q.Server.ConnectionOf(q.ctx, secret); connection == "" {
		return "", cmp.Or(q.within(q.limits.strangers), err)
	}
	return connection, q.tooFastUnless(q.limits.connections.AllowNamed(connection))
}

// client reads who the sender claims to be. It refuses an unknown registration at once, on which a client registers again.
func (q *request) client(form url.Values) (grant.Client, error) {
	given, err := oauthclient.ReadCredentials(q.HTTP.Header, form)
	if err == nil && !oauthclient.IsDocument(given.ID) {
		_, err = q.Clients.Find(q.ctx, given.ID)
	}
	return grant.Client{ID: grant.ClientID(given.ID), Authenticate: func(ctx context.Context) error {
		base := q.Request.Base
		_, err := q.Clients.Authenticate(ctx, given, base, base+"/", base+tokenPath, base+revokePath)
		return err
	}}, err
}
