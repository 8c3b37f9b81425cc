// Package grant is what the OAuth door and the operator say to each other, and the rules
// of the secrets that a client gets: its code, and the refresh tokens that follow from that.
package grant

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"time"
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
	ExpiresAt time.Time `json:"e,format:unix"`
}

// ClientID returns the name under which a client is listed: the address of its metadata document, or a digest of its long registered id.
func ClientID(id string) string {
	if strings.Contains(id, "://") {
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
	return a.response(url.Values{"error": {e.Code}, "error_description": {e.Description}})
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

// Exchange is a client's request for tokens. The client has been authenticated.
type Exchange struct {
	// Kind is what the client says that Secret is.
	Kind   Kind
	Secret string
	// ClientID is as in Authorization.
	ClientID string
	// RedirectURI and Verifier go with a code.
	RedirectURI, Verifier string
	// Resource is nil if the client has named none.
	Resource *string
}

// Tokens is the answer to an Exchange.
type Tokens struct{ Access, Refresh string }

// The codes of an Error.
const (
	InvalidRequest          = "invalid_request"
	InvalidClient           = "invalid_client"
	InvalidGrant            = "invalid_grant"
	InvalidTarget           = "invalid_target"
	AccessDenied            = "access_denied"
	UnsupportedGrantType    = "unsupported_grant_type"
	UnsupportedResponseType = "unsupported_response_type"
	UnsupportedTokenType    = "unsupported_token_type"
	TemporarilyUnavailable  = "temporarily_unavailable"
)

// Error is a refusal in OAuth's form. Its description is safe to show to a stranger.
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

// Refuse returns an Error whose description has only the characters that RFC 6749 allows.
func Refuse(code, format string, args ...any) *Error {
	return &Error{code, strings.Map(func(r rune) rune {
		if r == '"' {
			return '\''
		} else if r < ' ' || r > '~' || r == '\\' {
			return '?'
		}
		return r
	}, fmt.Sprintf(format, args...))}
}

func (e *Error) Error() string { return e.Description }
