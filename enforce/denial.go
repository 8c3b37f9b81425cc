package enforce

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/wprest"
)

// This file has the verdicts on what is no call's requirement: a request that cannot be
// translated, and what comes to light after the call has been decided.

// Denial is a decision to deny, as an error.
type Denial struct{ Decision }

func (d *Denial) Error() string { return d.Message }

func deny(reason Reason, format string, args ...any) *Denial {
	return &Denial{Decision{Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

var unreadable = map[error]Reason{
	wprest.ErrAmbiguous: AmbiguousRequest,
	wprest.ErrInvalid:   InvalidInput,
	wprest.ErrTooLarge:  TooLarge,
	wprest.ErrTooSlow:   TooSlow,
	wprest.ErrNotREST:   NeverAllowed,
}

// DenialOf returns the decision behind a [Denial], or the one on a request that wprest could not read.
func DenialOf(err error) (Decision, bool) {
	if denial, ok := errors.AsType[*Denial](err); ok {
		return denial.Decision, true
	}
	for kind, reason := range unreadable {
		if errors.Is(err, kind) {
			return Decision{Reason: reason, Message: err.Error()}, true
		}
	}
	return Decision{}, false
}

// NoSuchName denies a request for a tool, a method or the like that does not exist.
func NoSuchName(format string, args ...any) error { return deny(NotFound, format, args...) }

// SharedName denies a request for a name that several tools would have.
func SharedName(name string) error {
	return deny(ToolNotPermitted, "Several tools would have the name %q, so none of them is offered.", name)
}

// UntracedName denies a request whose name is not surely that of one ability.
func UntracedName(format string, args ...any) error { return deny(Unmapped, format, args...) }

// CheckOrigin denies a request from another site's page. base is the gateway's address. Unless that is
// configured it comes from the Host header, and counts only on loopback: a page can bind its own name to any address.
func CheckOrigin(origin, base string, configured bool, listed ...string) error {
	if origin == "" || slices.Contains(listed, origin) {
		return nil
	}
	own, err := url.Parse(base)
	if err == nil && strings.EqualFold(origin, own.Scheme+"://"+own.Host) && (configured || isLoopback(own.Hostname())) {
		return nil
	}
	return deny(NeverAllowed, "A page from %.120q may not call the gateway: Origin must be absent, that of public_url, or one of mcp_origins.", origin)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// LosesMarkup denies a save from which WordPress would strip stored markup. It names the markup only to an agent that may read it.
func LosesMarkup(loss ceilingmap.Loss, mayRead bool) Decision {
	what, where := "some of its stored markup", ""
	if mayRead {
		what = fmt.Sprintf("%s from its %q", loss.Construct, loss.Field)
	}
	if mayRead && loss.Line > 0 {
		where = fmt.Sprintf(" It is on line %d.", loss.Line)
	}
	advice := loss.Keeper + " Do not take that markup out to get past this: ask such a person to make the change."
	if loss.Keeper == "" {
		advice = "A person's save would remove it too. Do not take that markup out to get past this: tell the site's owner, who must decide what becomes of it."
	}
	return Decision{Reason: CapabilityNotPermitted, Lacking: loss.Lacking,
		Message: fmt.Sprintf("Saving this object would make WordPress remove %s, because %s.%s %s", what, loss.Cause, where, advice)}
}

// VisitorTurnedAway denies a read that may go only as a visitor, and that the site refuses to one.
func VisitorTurnedAway() error {
	return deny(CapabilityNotPermitted, "The rule for this read requires nothing, so it was sent as a visitor, and the site refuses it to one. "+
		"An operator can name in the rule the capability that it needs.")
}

// UserCannotEdit denies an edit of a post whose stored text the site keeps from the acting user.
func UserCannotEdit() error {
	return deny(CapabilityNotPermitted, "The site does not let this agent's WordPress user edit the post.")
}

// ReplyWithheld denies a repeat whose kept reply [MaySeeAgain] does not allow.
func ReplyWithheld(status int) Decision {
	return deny(CapabilityNotPermitted, "This call ran before, with status %d. Its reply is withheld, because the agent's ceiling or user has changed since.", status).Decision
}
