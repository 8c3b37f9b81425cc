package oauthclient

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/authn/issuer"
)

const (
	assertionType = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	// maxAssertionLife bounds how long an assertion's id must be remembered.
	maxAssertionLife = time.Hour
	maxSkew          = time.Minute
)

// Credentials is what a request to the token or revocation endpoint says of its client. Nothing in it is verified.
type Credentials struct {
	// ID is empty if the request names no client.
	ID        string
	Method    Method
	secret    string
	assertion *issuer.Assertion
}

// ReadCredentials takes them from a request's Authorization header and from the form in its body.
func ReadCredentials(header http.Header, form url.Values) (Credentials, error) {
	c := Credentials{ID: form.Get("client_id"), Method: None, secret: form.Get("client_secret")}
	if c.secret != "" {
		c.Method = SecretPost
	}
	if id, secret, ok := (&http.Request{Header: header}).BasicAuth(); ok {
		id, secret = unescape(id), unescape(secret)
		if cmp.Or(c.ID, id) != id || cmp.Or(c.secret, secret) != secret {
			return Credentials{}, refuse(InvalidClient, "the Authorization header and the form name different clients or secrets")
		}
		c.ID, c.secret = id, secret
		if secret != "" { // some libraries send a public client's id this way
			c.Method = SecretBasic
		}
	}
	signed := form.Get("client_assertion")
	switch {
	case signed == "":
		return c, nil
	case c.secret != "":
		return Credentials{}, refuse(InvalidRequest, "the request has both a client secret and a client_assertion")
	case form.Get("client_assertion_type") != assertionType:
		return Credentials{}, refuse(InvalidClient, "client_assertion_type must be %s", assertionType)
	}
	assertion, err := issuer.ReadAssertion(signed)
	if err != nil {
		return Credentials{}, refuse(InvalidClient, "client_assertion: %v", err)
	}
	return Credentials{ID: cmp.Or(c.ID, assertion.Subject), Method: PrivateKeyJWT, assertion: assertion}, nil
}

// unescape undoes the form encoding that RFC 6749 asks for inside Basic credentials.
func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}

// Authenticate returns the client that has sent the credentials. An assertion must be made
// out to one of the audiences, which are the server's issuer and the addresses of its endpoints.
func (d *Directory) Authenticate(ctx context.Context, given Credentials, audiences ...string) (*Client, error) {
	c, err := d.Find(ctx, given.ID)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.Methods, given.Method) {
		return nil, refuse(InvalidClient, "the client authenticated with %s, but must use %s", given.Method, c.Methods[0])
	}
	switch given.Method {
	case None:
	case PrivateKeyJWT:
		if err := d.checkAssertion(ctx, c, given.assertion, audiences); err != nil {
			return nil, err
		}
	default:
		if subtle.ConstantTimeCompare([]byte(hash(given.secret)), []byte(c.SecretHash)) != 1 {
			return nil, refuse(InvalidClient, "the client's secret is wrong")
		}
	}
	return c, nil
}

// checkAssertion follows RFC 7523, section 3.
func (d *Directory) checkAssertion(ctx context.Context, c *Client, a *issuer.Assertion, audiences []string) error {
	now := d.now()
	foreign := func(audience string) bool { return !slices.Contains(audiences, audience) }
	switch {
	case a.Issuer != c.ID || a.Subject != c.ID:
		return refuse(InvalidClient, "the assertion's iss and sub must both be the client's id")
	case len(a.Audience) == 0 || slices.ContainsFunc(a.Audience, foreign): // a second audience could replay it here
		return refuse(InvalidClient, "the assertion's aud must be this server's issuer or its token endpoint, and nothing else")
	case now.After(a.Expires.Add(maxSkew)):
		return refuse(InvalidClient, "the assertion has expired")
	case a.Expires.After(now.Add(maxAssertionLife + maxSkew)):
		return refuse(InvalidClient, "the assertion must expire within an hour")
	case a.From.After(now.Add(maxSkew)):
		return refuse(InvalidClient, "the assertion is not valid yet")
	case a.ID == "":
		return refuse(InvalidClient, "the assertion has no jti")
	}
	keys, err := d.keys(ctx, c, false)
	if err == nil && c.KeysURL != "" && !a.SignedBy(keys) { // the client may have a new key
		keys, err = d.keys(ctx, c, true)
	}
	if err != nil {
		return unusable(ctx, "key set", err)
	}
	if !a.SignedBy(keys) {
		return refuse(InvalidClient, "the assertion is not signed by one of the client's keys")
	}
	// The id outlasts the assertion by enough for a replica whose clock is behind.
	first, err := d.options.Spend(ctx, hash(c.ID+" "+a.ID), a.Expires.Add(2*maxSkew))
	if err == nil && !first {
		return refuse(InvalidClient, "the assertion has been used before")
	}
	return err
}

func (d *Directory) keys(ctx context.Context, c *Client, again bool) (issuer.Keys, error) {
	if c.KeysURL == "" {
		return keySet{c.Keys}.read()
	}
	body, err := d.files.get(ctx, c.KeysURL, again)
	if err != nil {
		return nil, err
	}
	var set keySet
	if json.Unmarshal(body, &set) != nil {
		return nil, errors.New("it is not a JSON Web Key Set")
	}
	return set.read()
}
