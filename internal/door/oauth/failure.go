package oauth

import (
	"errors"
	"fmt"
	"net/http"

	"wp-agent-gateway/authn/grant"
	"wp-agent-gateway/authn/oauthclient"
	"wp-agent-gateway/internal/wp/site"
)

// failure is an error as the client gets it.
type failure struct {
	*refusal
	status int
}

type refusal = grant.Error

func invalid(format string, args ...any) *grant.Error {
	return grant.Refuse(oauthclient.InvalidRequest, format, args...)
}

// failureOf makes any other error than a refusal a temporary one, since a client throws its tokens away on a refusal.
func (q *request) failureOf(e endpoint, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if refused, ok := errors.AsType[*grant.Error](err); ok {
		if refused.Code == oauthclient.InvalidClient && e.method == http.MethodPost {
			return &failure{refused, http.StatusUnauthorized}
		}
		return &failure{refused, http.StatusBadRequest}
	}
	q.Header().Set("Retry-After", "5")
	if errors.Is(err, oauthclient.ErrUnavailable) {
		return &failure{grant.Refuse(grant.TemporarilyUnavailable, "%v", err), http.StatusServiceUnavailable}
	}
	if q.HTTP.Context().Err() == nil {
		q.Pipeline.Log.Warn("an OAuth request failed", "request_id", q.Request.ID, "endpoint", e.name, "cause", err)
	}
	return &failure{grant.Refuse(grant.TemporarilyUnavailable, "the gateway cannot reach the site or its own state; try again in a moment"), http.StatusServiceUnavailable}
}

// refusal is in plain words at the authorization endpoint, where a person reads it.
func (q *request) refusal(f *failure) *site.Reply {
	description := grant.Describe(f.refusal)
	if q.HTTP.URL.Path == authorizePath {
		return &site.Reply{
			Status: f.status, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
			Body: fmt.Appendf(nil, "The assistant cannot be connected: %s (%s).\n", description, f.Code),
		}
	}
	reply := jsonReply(f.status, grant.Error{Code: f.Code, Description: description})
	if f.status == http.StatusUnauthorized {
		q.Challenge = `Basic realm="OAuth clients"`
	}
	return reply
}
