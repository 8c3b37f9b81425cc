package oauth

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/wp/site"
)

// An S256 challenge is a SHA-256 digest in base64url. RFC 7636 gives the form of a verifier.
var (
	challengeForm = regexp.MustCompile(`^[\w-]{43}$`)
	verifierForm  = regexp.MustCompile(`^[\w.~-]{43,128}$`)
)

var errTooLong = invalid("state and redirect_uri together are longer than about 4,400 bytes")

// authorize sends the browser on to the consent page.
func (q *request) authorize() (*site.Reply, error) {
	if err := q.within(q.limits.authorizations); err != nil {
		return nil, err
	}
	params, err := url.ParseQuery(q.HTTP.URL.RawQuery)
	if err != nil {
		return nil, invalid("the query is not well formed")
	}
	if err := checkOnce(params); err != nil {
		return nil, err
	}
	if len(params.Get("state")) > grant.MaxRequest {
		return nil, errTooLong
	} else if !utf8.ValidString(params.Get("state")) {
		return nil, invalid("state must be text")
	}
	client, err := q.Clients.Find(q.ctx, params.Get("client_id"))
	if err != nil {
		return nil, err
	}
	a := grant.Authorization{
		ClientID: grant.ClientID(client.ID), ClientName: client.Name, State: params.Get("state"), Challenge: params.Get("code_challenge"),
		Issuer: q.Request.Base, ExpiresAt: time.Now().Add(grant.RequestLife),
	}
	if a.RedirectURI, err = client.Redirect(params.Get("redirect_uri")); err != nil {
		return nil, err
	}
	resource, refused := q.resource(params)
	if refused = cmp.Or(checkAuthorization(params), refused); refused != nil {
		return sendBack(a, refused)
	}
	if resource != nil {
		a.Resource = *resource
	}
	sealed, err := q.Server.SealAuthorization(a)
	if err != nil {
		return nil, err
	}
	if len(sealed) > grant.MaxRequest {
		return sendBack(a, errTooLong)
	}
	return seeOther(q.Request.Base + config.ConsolePath + grant.ConsentPath + "?request=" + sealed), nil
}

// sendBack takes a refusal only to a program on the person's device. Anyone can register
// a redirect, and could otherwise have a link to the gateway lead to any site.
func sendBack(a grant.Authorization, refused *grant.Error) (*site.Reply, error) {
	if !oauthclient.IsLoopback(a.RedirectURI) {
		return nil, refused
	}
	return seeOther(a.Refused(refused)), refused
}

func checkAuthorization(params url.Values) *grant.Error {
	switch {
	case params.Get("response_type") == "":
		return invalid("response_type is missing")
	case params.Get("response_type") != "code":
		return grant.Refuse(grant.UnsupportedResponseType, "response_type must be code")
	case cmp.Or(params.Get("response_mode"), "query") != "query":
		return invalid("response_mode must be query")
	case params.Get("code_challenge_method") != "S256" || !challengeForm.MatchString(params.Get("code_challenge")):
		return invalid("PKCE is required: send a code_challenge of 43 characters, with the code_challenge_method S256")
	}
	return nil
}

// seeOther is a 303, since a 307 would repeat a POST.
func seeOther(address string) *site.Reply {
	return &site.Reply{Status: http.StatusSeeOther, Header: http.Header{"Location": {address}, "Referrer-Policy": {"no-referrer"}}}
}

// resource returns the gateway's resource that the parameters name, or nil if they name none.
func (q *request) resource(params url.Values) (resource *string, refused *grant.Error) {
	for _, address := range params["resource"] {
		if address == "" {
			continue
		}
		path, ok := pathBelow(q.Request.Base, address)
		named := door.ResourceAt(q.Config, path)
		switch {
		case !ok || named == "" && path != "" && path != "/wp-json":
			return nil, grant.Refuse(grant.InvalidTarget, "resource must be %s, or the address of an MCP server there, such as %[1]s%s", q.Request.Base, door.MCPPath)
		case resource != nil && *resource != named:
			return nil, grant.Refuse(grant.InvalidTarget, "name one resource; %s covers them all", q.Request.Base)
		}
		resource = &named
	}
	return resource, nil
}

// pathBelow returns the rest of an address that starts with base, without a trailing slash.
func pathBelow(base, address string) (path string, ok bool) {
	own, ownErr := url.Parse(base)
	u, err := url.Parse(address)
	if ownErr != nil || err != nil || u.User != nil || strings.ContainsAny(address, "?#") || originOf(u) != originOf(own) {
		return "", false
	}
	return strings.CutPrefix(strings.TrimSuffix(u.Path, "/"), own.Path)
}

// originOf spells an origin in one way.
func originOf(u *url.URL) string {
	implied := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), implied))
}
