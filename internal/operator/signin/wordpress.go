package signin

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const passwordsRoute = "/wp/v2/users/me/application-passwords" //nolint:gosec // a route, not a password

// ErrPasswordsOff means that a site offers nobody application passwords.
var ErrPasswordsOff = errors.New("application passwords are turned off")

// AuthorizationPage returns the address of a site's authorize-application.php, or ErrPasswordsOff.
func AuthorizationPage(ctx context.Context, wordpress *account.Site) (*url.URL, error) {
	visitor := wordpress.Client(nil)
	if _, err := visitor.Authenticate(ctx); err != nil {
		return nil, err
	}
	index, err := visitor.Ask(ctx, wprest.Get("/", "_fields", "authentication"))
	if err != nil {
		return nil, err
	}
	// A site that shows visitors no index most likely has the page where core puts it.
	if index.Status != http.StatusOK {
		return url.Parse(wordpress.Settings().URL + "/wp-admin/authorize-application.php")
	}
	page, err := url.Parse(field(index.Body, "authentication", "application-passwords", "endpoints", "authorization"))
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, ErrPasswordsOff
	}
	return page, nil
}

// Check says why nobody could sign in to a site. It reads, as the user unless that is nil, what a sign-in would.
func Check(ctx context.Context, wordpress *account.Site, user *config.User) error {
	if _, err := AuthorizationPage(ctx, wordpress); err != nil || user == nil {
		return err
	}
	client := wordpress.Client(user)
	if _, err := client.Authenticate(ctx); err != nil {
		return err
	}
	for _, route := range []string{"/wp/v2/users/me", passwordsRoute, passwordsRoute + "/introspect"} {
		if _, err := call(ctx, client, wprest.Get(route, "context", "edit")); err != nil {
			return err
		}
	}
	return nil
}

// introspect describes the application password that the client sends. It returns
// nil if that is none, as when a plugin has taken a login password in its place.
func introspect(ctx context.Context, client *site.Client) (jsontext.Value, error) {
	return call(ctx, client, wprest.Get(passwordsRoute+"/introspect"), "rest_no_authenticated_app_password")
}

// call returns the body of a success, or nil for an error with one of the harmless codes.
func call(ctx context.Context, client *site.Client, c *wprest.Call, harmless ...string) (jsontext.Value, error) {
	reply, err := client.Forward(ctx, c, !c.Reads())
	switch {
	case err != nil:
		return nil, err
	case !reply.JSON:
		return nil, site.NotJSON(reply)
	case slices.Contains(harmless, reply.ErrorCode()):
		return nil, nil
	case reply.Status >= http.StatusBadRequest:
		return nil, site.Misbehaved("Let signed-in users reach /wp/v2/users/me and the routes under it, in the plugin that restricts the REST API.",
			"it refuses %s %s (status %d, %.60q)", c.Method, c.Route, reply.Status, reply.ErrorCode())
	}
	return reply.Body, nil
}

func field(object jsontext.Value, path ...string) string {
	return rawjson.String(rawjson.At(object, path...))
}

func isRejection(err error) bool {
	fault, ok := errors.AsType[*site.Fault](err)
	return ok && fault.Rejected()
}
