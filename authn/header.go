package authn

import (
	"net/http"
	"strings"
)

// FromHeader returns the token that a request carries: as a Bearer token, or
// as the password of Basic with any user name. Several Authorization headers
// are ambiguous, and so carry none.
func FromHeader(h http.Header) (token string, ok bool) {
	values := h.Values("Authorization")
	if len(values) != 1 {
		return "", false
	}
	scheme, credentials, _ := strings.Cut(values[0], " ")
	credentials = strings.TrimSpace(credentials)
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		token = credentials
	case strings.EqualFold(scheme, "Basic"):
		request := http.Request{Header: http.Header{"Authorization": {"Basic " + credentials}}}
		_, password, _ := request.BasicAuth()
		// A token read from a file often keeps the file's last line break.
		token = strings.TrimSpace(password)
	}
	return token, token != ""
}
