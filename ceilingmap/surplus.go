package ceilingmap

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// This file has the rules that apply only with surplus: the site would run what the gateway
// cannot see into with more rights than the ceiling has. pluginfields.go and screen.go have more.

// Surplus is what the rules need for a principal that has surplus.
type Surplus struct {
	// Can tells which capabilities the principal can use, with or without approval.
	Can func(capability string) bool
	// Visitor asks the site without a credential.
	Visitor Lookup
}

// OwnUser is what the rules need for a principal whose user holds nothing beyond its ceiling.
type OwnUser struct {
	// Guarded is set if it matters whether a write hands anything to a plugin, because of an approval or a budget.
	// Fields that a write sends back unchanged are then looked up.
	Guarded bool
}

// Inspect starts a session for asking how calls are mapped, as a principal that holds nothing and has
// surplus if there is a user. It can look nothing up, so what depends on an object stays unknown.
func (m *Map) Inspect(now time.Time) *Session {
	none := func(string) bool { return false }
	session := m.Begin(nil, none, now)
	if m.UserID != 0 {
		session.Surplus = &Surplus{Can: none}
	}
	return session
}

// Sender says whose request a read is sent as.
type Sender int

// VisitorFirst falls back on the user if the site turns the visitor away.
const (
	User Sender = iota
	VisitorFirst
	VisitorOnly
)

// BarVisitor is for a call that must travel as the user. One that may go only as a visitor is then unmapped.
func (r *Resolved) BarVisitor(why string) {
	if r.Sender == VisitorOnly {
		r.Opaque = false
		r.Unmapped = "The rule for this read requires nothing, so it may go only as a visitor, and " + why + ". An operator can name in the rule the capability that it needs."
	}
	r.Sender = User
}

// applySurplusRules comes after the rules that map the call.
func (r *resolution) applySurplusRules(isCore bool) {
	if r.Surplus == nil && r.OwnUser == nil || r.call.Method == http.MethodOptions {
		return
	}
	runsAbility := r.Tool != nil && !r.Describes
	if (isCore || r.own != nil) && !r.call.Reads() {
		r.judgePluginFields()
	}
	if r.own != nil && r.Surplus != nil {
		r.screenOwn = r.withoutForeignFields
	}
	if r.Surplus == nil && (!r.Write || !r.lendsUnfilteredHTML()) {
		return
	}
	switch isPlugins := runsAbility || !isCore; {
	case isPlugins && r.Unmapped != "":
	case isPlugins && !r.Write && len(r.Needs) == 0:
		r.Sender = VisitorOnly
	case runsAbility:
		r.judgeMarkup("input", r.params["input"], r.Tool.Markup)
		if r.Tool.Markup == nil {
			r.judgePaths([]string{"input.title"}, r.kses.TitleFaults)
		}
	case isPlugins:
		r.judgePluginRoute()
	case r.kind != nil && r.Surplus != nil:
		r.screen = r
	}
}

// lendsUnfilteredHTML reports whether WordPress may store markup for the user that the principal may not store unasked.
func (s *Session) lendsUnfilteredHTML() bool {
	return s.Surplus != nil || s.UserCapabilities["unfiltered_html"] && !s.holds("unfiltered_html")
}

// judgePluginRoute checks every string for markup, unless a rule has said which are HTML.
func (r *resolution) judgePluginRoute() {
	r.judgeFileTypes()
	if r.markupIsListed {
		return
	}
	if len(r.call.Files) == 1 && r.call.Files[0].Field == "" {
		r.need("Sending a body that cannot be checked for markup, to a route whose rule has no markup key,", all("unfiltered_html"))
	}
	if route, err := url.PathUnescape(r.call.Route); err == nil {
		r.needUnfiltered("the path", r.kses.Content(route))
	} else {
		r.needUnfiltered("the path", "a broken escape")
	}
	for _, param := range r.params.Members() {
		r.needUnfiltered("a parameter's name", r.kses.Content(param.Name))
		r.judgeMarkup(param.Name, param.Value, nil)
	}
}

// judgeMarkup checks the strings at the paths within a value, or all of them if paths is nil.
func (r *resolution) judgeMarkup(name string, value jsontext.Value, paths []string) {
	construct := r.markupFault(value, paths)
	if construct != "" && paths == nil {
		r.needForMarkup(fmt.Sprintf("Storing %s in %.80q, where the rule has no markup key to say which parts are HTML,", construct, name))
	} else {
		r.needUnfiltered(name, construct)
	}
}

func (r *resolution) markupFault(value jsontext.Value, paths []string) string {
	if paths == nil {
		return firstFault(value, r.kses.Content)
	}
	for _, path := range paths {
		for _, found := range valuesAt(value, strings.Split(path, ".")) {
			if construct := firstFault(found, r.kses.Content); construct != "" {
				return construct
			}
		}
	}
	return ""
}

// readAsVisitor is for a read whose reply to a visitor is all that the ceiling may see.
func (r *resolution) readAsVisitor() {
	opensAField := slices.ContainsFunc(r.rules.fields, func(rule fieldRule) bool { return !rule.metaOnly && r.meets(rule) })
	if r.Surplus != nil && !r.editContext() && !opensAField {
		r.Sender = VisitorFirst
	}
}

// refuseRendering is for a route whose whole reply is HTML that PHP makes with the user's rights.
func (r *resolution) refuseRendering() {
	if r.Surplus != nil {
		r.Opaque = true
		r.Unmapped = fmt.Sprintf("%s runs blocks and shortcodes with all the rights of the agent's WordPress user, and no rule can say what they show. "+
			"A published post is rendered as a visitor sees it.", r.template())
	}
}
