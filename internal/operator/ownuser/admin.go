// Package ownuser makes WordPress users for agents, with an administrator's password that it does not keep.
//
// It touches only users that it has made itself, and each of its steps can be taken again after a failure.
package ownuser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const usersRoute = "/wp/v2/users"

// Admin is a site, as a user who can create others.
type Admin struct {
	// Announce is told of each change to the site before it is made, and can stop it. action is the audit log's name for it.
	Announce func(agent, action, sentence string) error

	login, url, stateDir string
	site                 *account.Site
	client               *site.Client
	isNetwork            bool
}

// SignIn checks the password, and that its user can create users. It changes nothing.
func SignIn(ctx context.Context, cfg *config.Config, settings *config.Site, login, password string) (*Admin, error) {
	wordpress, err := account.NewSite(settings, cfg.Limits)
	if err != nil {
		return nil, err
	}
	a := &Admin{login: login, url: settings.URL, stateDir: cfg.State.Dir, site: wordpress}
	a.client = wordpress.Client(&config.User{Login: login, Password: config.NewSecret(password)})
	if err := a.checkRights(ctx); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Close drops the connections to the site.
func (a *Admin) Close() { a.site.Close() }

func (a *Admin) checkRights(ctx context.Context) error {
	if _, err := a.client.Authenticate(ctx); err != nil {
		return failed("sign in to "+a.url+" as "+a.login, a.client.Diagnose(ctx, err))
	}
	users, err := a.client.Ask(ctx, wprest.Get(usersRoute, "context", "edit", "per_page", "1", "_fields", "id"))
	if err != nil {
		return failed("list the users", err)
	}
	// A proxy may drop Allow. The site then refuses later, when it is asked to create one.
	if allowed := users.Header.Get("Allow"); users.Status == http.StatusForbidden || allowed != "" && !strings.Contains(allowed, http.MethodPost) {
		return fmt.Errorf("%s cannot create users on %s; name an administrator, or on a multisite network a super admin", a.login, a.url)
	}
	index, err := a.call(ctx, "read the REST index", wprest.Get("/"))
	a.isNetwork = !ceilingmap.IsSingleSite(index)
	return err
}

// Login is the login of an agent's own user on a site that is no network.
func Login(agent string) string { return "agent-" + agent }

// MaxAgentName leaves a login within the 60 characters that wp_insert_user takes.
const MaxAgentName = 54

var notInNetworkLogin = regexp.MustCompile(`[^a-z0-9]`)

// Login is the login of an agent's own user here. On a network, wpmu_validate_user_signup takes only small letters and digits.
func (a *Admin) Login(agent string) string {
	if a.isNetwork {
		return notInNetworkLogin.ReplaceAllString(strings.ToLower(Login(agent)), "")
	}
	return Login(agent)
}

// refusal is an error of WordPress's own.
type refusal struct{ code, message string }

func (r refusal) Error() string { return fmt.Sprintf("WordPress says %q (%s)", r.message, r.code) }

func refusedWith(err error, code string) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.code == code
}

// call returns the body of a success. purpose completes "could not" in the error.
func (a *Admin) call(ctx context.Context, purpose string, call *wprest.Call) (jsontext.Value, error) {
	reply, err := a.client.Forward(ctx, call, !call.Reads())
	switch {
	case err != nil:
	case !reply.JSON:
		err = site.NotJSON(reply)
	case reply.Status >= http.StatusBadRequest:
		message := rawjson.String(rawjson.At(reply.Body, "message"))
		for more := range rawjson.Elements(rawjson.At(reply.Body, "additional_errors")) {
			message += " " + rawjson.String(rawjson.At(more, "message"))
		}
		err = refusal{reply.ErrorCode(), text.Shorten(message, 300)}
	default:
		return reply.Body, nil
	}
	return nil, failed(purpose, err)
}

func failed(purpose string, err error) error {
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return fmt.Errorf("could not %s: %w.\n%s", purpose, err, fault.Remedy)
	}
	return fmt.Errorf("could not %s: %w", purpose, err)
}
