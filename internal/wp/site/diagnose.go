package site

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Diagnose narrows a refused credential down to one cause, where the site lets
// that be seen. It returns any other error as it is.
func (c *Client) Diagnose(ctx context.Context, err error) error {
	fault, ok := errors.AsType[*Fault](err)
	if !ok || fault.visitor == nil {
		return err
	}
	revoked := Misbehaved(remedyRenew, "the application password is wrong or revoked, or no user has that login")
	disabled := Misbehaved(remedyDisabled, "application passwords are turned off, for the site or for this user")
	// WordPress gives these only if a plugin asks for the current user early.
	switch fault.visitor.ErrorCode() {
	case "incorrect_password", "invalid_username", "invalid_email":
		return revoked
	case "application_passwords_disabled", "application_passwords_disabled_for_user":
		return disabled
	}
	if index, err := c.Client(nil).Ask(ctx, wprest.Get("/", "context", "view")); err == nil && rawjson.At(index.Body, "routes") != nil &&
		rawjson.At(index.Body, "authentication", "application-passwords") == nil {
		return disabled
	}
	switch accepted, known := c.passwordWorksInBody(ctx); {
	case !known:
		return Misbehaved(remedyRenew+" If that does not help: "+remedyStripped, "%s (with XML-RPC off, the site does not show which)", fault.Cause)
	case !accepted:
		return revoked
	case !applicationPassword.MatchString(strings.ReplaceAll(c.user.Password.Reveal(), " ", "")):
		return Misbehaved(remedyRenew, "the password is the user's login password, and the REST API takes only an application password")
	}
	return Misbehaved(remedyStripped, "the password is right, but the Authorization header is stripped on the way to WordPress")
}

// applicationPassword follows WP_Application_Passwords::create_new_application_password.
var applicationPassword = regexp.MustCompile(`^[A-Za-z0-9]{24}$`)

// passwordWorksInBody signs in through XML-RPC, the one place where WordPress
// takes an application password without the Authorization header.
func (c *Client) passwordWorksInBody(ctx context.Context) (accepted, known bool) {
	ctx, cancel := context.WithTimeout(ctx, min(c.limits.SiteTimeout, checkTimeout))
	defer cancel()
	body := fmt.Sprintf(`<?xml version="1.0"?><methodCall><methodName>wp.getUsersBlogs</methodName><params>`+
		`<param><value><string>%s</string></value></param><param><value><string>%s</string></value></param></params></methodCall>`,
		html.EscapeString(c.user.Login), html.EscapeString(c.user.Password.Reveal()))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.URL+"/xmlrpc.php", strings.NewReader(body))
	if err != nil {
		return false, false
	}
	request.Header = http.Header{"Content-Type": {"text/xml"}, "User-Agent": {UserAgent}}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return false, false
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	accepted = bytes.Contains(answer, []byte("<name>blogid</name>"))
	// wp_xmlrpc_server::login answers a wrong password with fault 403.
	return accepted, accepted || bytes.Contains(answer, []byte("<int>403</int>"))
}
