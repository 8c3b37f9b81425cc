package oauth

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/door"
	"wp-agent-gateway/internal/wp/site"
)

const (
	metadataPath = "/.well-known/oauth-authorization-server"
	openIDPath   = "/.well-known/openid-configuration"
)

// grantedScope is that of every connection, since each gets a refresh token. Other scopes that a client asks for are dropped.
const grantedScope = grant.Scope + " offline_access"

// metadata is RFC 8414's document. Where the gateway's address has a path, OpenID's address for
// it is the only one below that path which clients try, and so is served too.
func (q *request) metadata() (*site.Reply, error) {
	if err := q.within(q.limits.metadata); err != nil {
		return nil, err
	}
	if rest, ok := door.WellKnown(q.Config, q.HTTP, metadataPath); ok && rest == "" {
		return jsonReply(http.StatusOK, q.serverMetadata()), nil
	}
	public, _ := url.Parse(q.Config.PublicURL) // The configuration has been checked.
	if rest, ok := door.WellKnown(q.Config, q.HTTP, openIDPath); !ok || rest != "" || public.Path == "" {
		return nil, &failure{invalid("the metadata is at %s", q.Request.Base+metadataPath), http.StatusNotFound}
	}
	// Clients refuse the document without these fields, although no ID token is issued.
	return jsonReply(http.StatusOK, struct {
		oauthex.AuthServerMeta
		Subjects   []string `json:"subject_types_supported"`
		Algorithms []string `json:"id_token_signing_alg_values_supported"`
	}{q.serverMetadata(), []string{"public"}, []string{}}), nil
}

func (q *request) serverMetadata() oauthex.AuthServerMeta {
	base := q.Request.Base
	var methods []string
	for _, method := range oauthclient.Methods() {
		methods = append(methods, string(method))
	}
	return oauthex.AuthServerMeta{
		Issuer:                base,
		AuthorizationEndpoint: base + authorizePath,
		TokenEndpoint:         base + tokenPath,
		RegistrationEndpoint:  base + registerPath,
		RevocationEndpoint:    base + revokePath,
		JWKSURI:               base + keysPath,

		ScopesSupported:               strings.Fields(grantedScope),
		ResponseTypesSupported:        []string{"code"},
		ResponseModesSupported:        []string{"query"},
		GrantTypesSupported:           []string{string(grant.Code), string(grant.Refresh)},
		CodeChallengeMethodsSupported: []string{"S256"},

		TokenEndpointAuthMethodsSupported:               methods,
		TokenEndpointAuthSigningAlgValuesSupported:      oauthclient.Algorithms(),
		RevocationEndpointAuthMethodsSupported:          methods,
		RevocationEndpointAuthSigningAlgValuesSupported: oauthclient.Algorithms(),
		ClientIDMetadataDocumentSupported:               q.Config.OAuth.ClientDocuments,
		AuthorizationResponseIssParameterSupported:      true,
	}
}

// keys lists none, because a signature does not show that a token is still good. OpenID's document must name a set.
func (q *request) keys() (*site.Reply, error) {
	if err := q.within(q.limits.metadata); err != nil {
		return nil, err
	}
	return jsonReply(http.StatusOK, map[string][]string{"keys": {}}), nil
}

// register is RFC 7591's endpoint.
func (q *request) register() (*site.Reply, error) {
	if err := q.within(q.limits.registrations); err != nil {
		return nil, err
	}
	body, err := q.body(oauthclient.MaxMetadataBytes)
	if err != nil {
		return nil, err
	}
	client, registration, err := oauthclient.Register(body, time.Now())
	if err != nil {
		return nil, err
	}
	if registration.ID, err = q.Server.RegisterClient(*client); err != nil {
		return nil, err
	}
	if len(registration.ID) > oauthclient.MaxIDBytes {
		return nil, grant.Refuse(oauthclient.InvalidMetadata, "redirect_uris and jwks together take more than about 2.8 KB; send fewer, or a jwks_uri")
	}
	return jsonReply(http.StatusCreated, registration), nil
}
