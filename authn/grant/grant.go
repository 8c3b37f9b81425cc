// Package grant is what the OAuth door and the operator say to each other, and the rules
// of the secrets that a client gets: its code, and the refresh tokens that follow from that.
package grant

import (
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"wp-agent-gateway/authn/oauthclient"
)

const (
	// RequestLife is how long a person has to sign in and decide.
	RequestLife = 30 * time.Minute
	CodeLife    = 5 * time.Minute
	AccessLife  = 30 * time.Minute
	// Grace is how long a refresh token that has been replaced still gets the current one.
	Grace = 10 * time.Minute
	// IdleLife is how long a connection lasts without a refresh.
	IdleLife = 30 * 24 * time.Hour
)

// Scope is the only scope of a resource. What a connection may do is chosen at consent, as an agent.
const Scope = "wordpress"

// ConsentPath is the console's page for an authorization. Its parameter "request" holds the sealed [Authorization].
const ConsentPath = "/connect"

// MaxRequest bounds a sealed [Authorization], which a browser must carry in its cookies while the person signs in.
// With more, a proxy that takes 8 KiB in a header would refuse them.
const MaxRequest = 6400

// Authorization is a client's request for a connection, once it has been found valid.
type Authorization struct {
	// ClientID is what [ClientID] makes of the client's id.
	ClientID string `json:"c"`
	// ClientName is the client's own word.
	ClientName  string `json:"n,omitzero"`
	RedirectURI string `json:"u"`
	State       string `json:"s,omitzero"`
	Challenge   string `json:"p"`
	// Resource is a path of the gateway, or "" for all of it.
	Resource  string    `json:"r,omitzero"`
	Issuer    string    `json:"i"`
	ExpiresAt time.Time `json:"e"`
}

// ClientID returns the name under which a client is listed: the address of its metadata document, or a digest of its long registered id.
func ClientID(id string) string {
	if oauthclient.IsDocument(id) {
		return id
	}
	return "reg_" + Digest(id)[:22]
}

// Digest is SHA-256 in base64url, which is also PKCE's S256.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Granted returns the address that takes a code to the client.
func (a *Authorization) Granted(code string) string { return a.response(url.Values{"code": {code}}) }

// Refused returns the address that tells the client why it gets no code.
func (a *Authorization) Refused(e *Error) string {
	return a.response(url.Values{"error": {e.Code}, "error_description": {Describe(e)}})
}

// response leaves the client's own query as it was written.
func (a *Authorization) response(answer url.Values) string {
	answer.Set("iss", a.Issuer)
	if a.State != "" {
		answer.Set("state", a.State)
	}
	if strings.Contains(a.RedirectURI, "?") {
		return a.RedirectURI + "&" + answer.Encode()
	}
	return a.RedirectURI + "?" + answer.Encode()
}
