package doctor

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator/signin"
	"wp-agent-gateway/internal/wp/account"
	"wp-agent-gateway/internal/wp/site"
)

// checkSignIn goes as far as it can without a person. Its findings are no faults, since agents' calls work all the same.
func (e *examination) checkSignIn(ctx context.Context, wordpress *account.Site) {
	var trial *config.User
	if logins := slices.Sorted(maps.Keys(e.site.Users)); len(logins) > 0 {
		trial = e.site.Users[logins[0]]
	}
	if err := signin.Check(ctx, wordpress, trial); err != nil {
		f := Finding{Level: Warning, Check: "sign_in", Message: "nobody can sign in: " + err.Error()}
		if fault, ok := errors.AsType[*site.Fault](err); ok {
			f.Remedy = fault.Remedy
		} else if errors.Is(err, signin.ErrPasswordsOff) {
			f.Remedy = "Serve the site over HTTPS, as WordPress sees it, and allow application passwords in any security plugin."
		}
		e.add(f)
		return
	}
	address := e.config.OwnURL(0) + config.ConsolePath
	f := Finding{Level: OK, Check: "sign_in", Message: "people can sign in at " + address}
	own, _ := url.Parse(address) // The configuration has been checked.
	switch ip := net.ParseIP(own.Hostname()); {
	case own.Scheme == "http" && (ip == nil || !ip.IsLoopback()):
		f.Level, f.Message = Warning, "WordPress sends nobody back to "+address+", which is plain HTTP, unless its environment type is local"
		f.Remedy = "Set public_url to an https address."
	case e.config.PublicURL == "":
		f.Level, f.Message = Note, f.Message+", which is also the address in webhooks' links"
		f.Remedy = "For people on other machines, set public_url."
	}
	e.add(f)
}
