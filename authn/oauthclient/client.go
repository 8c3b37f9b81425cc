// Package oauthclient says who an OAuth client is: what it registered or published of
// itself, where it may be sent back to, and whether a request really comes from it.
//
// It keeps no rows. Everything that it reads comes from strangers, so every size and count is
// bounded, and a client's address is fetched only from the public internet.
package oauthclient

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Client is one OAuth client. Its JSON is its stored form. A Directory shares it among callers, so do not change it.
type Client struct {
	// ID is the address of the client's metadata document, or else the name that it was given when it registered.
	ID string `json:"id"`
	// Name is what the client calls itself, which nobody has verified. It is printable, and may be empty.
	Name      string   `json:"name,omitempty"`
	Redirects []string `json:"redirects"`
	// Methods are the ways in which it may authenticate.
	Methods    []Method `json:"methods"`
	SecretHash string   `json:"secret_hash,omitempty"`
	// Keys, or else the key set at KeysURL, verifies its assertions.
	Keys    []jsontext.Value `json:"keys,omitempty"`
	KeysURL string           `json:"keys_url,omitempty"`
}

// Method is a way to authenticate at the token endpoint.
type Method string

const (
	None          Method = "none"
	SecretBasic   Method = "client_secret_basic"
	SecretPost    Method = "client_secret_post"
	PrivateKeyJWT Method = "private_key_jwt"
)

// Methods is the server's token_endpoint_auth_methods_supported.
func Methods() []Method { return []Method{None, SecretBasic, SecretPost, PrivateKeyJWT} }

// Algorithms is the server's token_endpoint_auth_signing_alg_values_supported.
func Algorithms() []string {
	return []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}
}

// IsDocument reports whether a client's id is meant as the address of a metadata document.
func IsDocument(id string) bool { return strings.Contains(id, "://") }

// Publisher is the host that serves the document of the client with this id, or "" for a registered client.
// It is the only thing about a client that is verified.
func Publisher(id string) string {
	u, err := url.Parse(id)
	if err != nil || !IsDocument(id) {
		return ""
	}
	return strings.ToLower(u.Host)
}

// Error is a fault of the client's, as OAuth names it. Its text is safe to show to anyone.
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *Error) Error() string { return e.Description }

// The codes of an Error.
const (
	InvalidRequest  = "invalid_request"
	InvalidClient   = "invalid_client"
	InvalidMetadata = "invalid_client_metadata"
	InvalidRedirect = "invalid_redirect_uri"
)

// ErrUnavailable means that a client's document or keys could not be fetched, and that a later try may
// work. It must not become invalid_client, on which a client throws its tokens away.
var ErrUnavailable = errors.New("try again in a moment")

func refuse(code, format string, args ...any) error {
	return &Error{Code: code, Description: fmt.Sprintf(format, args...)}
}
