package grant

import (
	"context"

	"wp-agent-gateway/internal/state/store"
)

// Client is the sender of a request to the token or the revocation endpoint.
type Client struct {
	// ID is as in Authorization. It is only the sender's word until Authenticate has returned nil.
	ID           string
	Authenticate func(context.Context) error
}

// Exchange is a client's request for tokens.
type Exchange struct {
	Client Client
	// Kind is what the client says that Secret is.
	Kind   Kind
	Secret string
	// RedirectURI and Verifier go with a code.
	RedirectURI, Verifier string
	// Resource is as in Authorization, and nil if the client has named none.
	Resource *string
}

// Tokens is the answer to an Exchange.
type Tokens struct{ Access, Refresh string }

// ResourcePath is the resource that the client has named, if any.
func (e *Exchange) ResourcePath() string {
	if e.Resource == nil {
		return ""
	}
	return *e.Resource
}

// Check refuses a request that differs from what the secret was given for. OAuth 2.1 lets a client leave out redirect_uri.
func (e *Exchange) Check(secret *Secret, c *store.Connection) error {
	switch isCode := secret.Kind() == Code; {
	case Digest(secret.Nonce) != c.NonceHash:
		return ErrUnknownSecret
	case isCode && Digest(e.Verifier) != secret.Challenge:
		return Refuse(InvalidGrant, "code_verifier does not fit the code_challenge")
	case isCode && e.RedirectURI != "" && Digest(e.RedirectURI) != secret.Redirect:
		return Refuse(InvalidGrant, "redirect_uri is not the one that the code was sent to")
	case e.Resource != nil && c.Resource != "" && *e.Resource != c.Resource:
		return Refuse(InvalidTarget, "the connection is only for the resource at %s", c.Resource)
	}
	return nil
}
