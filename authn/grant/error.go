package grant

import (
	"fmt"
	"strings"

	"wp-agent-gateway/authn/oauthclient"
)

// Error is a refusal in OAuth's form.
type Error = oauthclient.Error

// The codes of an Error, besides those about a client.
const (
	InvalidGrant            = "invalid_grant"
	InvalidTarget           = "invalid_target"
	AccessDenied            = "access_denied"
	UnsupportedGrantType    = "unsupported_grant_type"
	UnsupportedResponseType = "unsupported_response_type"
	UnsupportedTokenType    = "unsupported_token_type"
	TemporarilyUnavailable  = "temporarily_unavailable"
)

// ErrUnknownSecret refuses a text that is no code or refresh token of this installation's.
var ErrUnknownSecret = Refuse(InvalidGrant, "that is not a code or a refresh token that this gateway issued for this grant_type")

// Refuse returns an Error.
func Refuse(code, format string, args ...any) *Error {
	return &Error{Code: code, Description: fmt.Sprintf(format, args...)}
}

// Describe returns an error's description with only the characters that RFC 6749 allows.
func Describe(e *Error) string {
	return strings.Map(func(r rune) rune {
		if r == '"' {
			return '\''
		} else if r < ' ' || r > '~' || r == '\\' {
			return '?'
		}
		return r
	}, e.Description)
}
