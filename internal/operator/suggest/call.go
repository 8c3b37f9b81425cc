package suggest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/config"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/principal"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// add counts one call, or says why it is left out.
func (s *Suggestion) add(record *audit.Record) {
	if config.MCPServerAt(s.config.Sites[s.agent.Site], record.Route) != nil {
		return // a message that ran no ability, which no rule for the route would help
	}
	call := &wprest.Call{Method: record.Method, Route: record.Route, Params: wprest.Params{}}
	if record.AbilityName == "" { // an ability's record holds its input instead
		for _, member := range rawjson.Members(record.Parameters) {
			call.Params[member.Name] = member.Value
		}
	}
	match := s.rules.Index.Find(call.Method, call.Route)
	resolved := s.foresee(call, record)
	r := &resolved.Requirement
	if record.Route == mcp.Path { // a message that made no call
		tool := s.catalog.Find(mcp.Name(record.Tool))
		if tool == nil {
			return
		}
		r = tool.Least
	} else if record.Tool != "" {
		r.Via = mcp.Via(record.Tool)
	}
	tool := cmp.Or(r.Tool, r.Via)
	switch {
	case r.Never != "":
		return
	case record.Reason == string(enforce.PolicyDenied):
		s.leaveOut("no grant cures a refusal by the policy %.80q; change the policy instead", cmp.Or(record.Policy, "enforce.Policy"))
		return
	case r.Tool != nil && r.Tool.Unknown:
		s.leaveOut("the site has no ability %.80q", r.Tool.Name)
		return
	case match == nil && len(r.Rules) == 0:
		s.leaveOut("the site has no route %.120q", call.Method+" "+call.Route)
		return
	case tool != nil && s.hides(tool, []string{tool.Name}):
		s.leaveOut("tools.deny or tools.only keeps out %q", tool.Name)
		return
	}
	needs, obstacle := s.attainable(needsOf(record, r))
	if obstacle != "" {
		s.leaveOut("%s", obstacle)
		return
	}
	s.calls++
	s.demand(needs)
	if record.Reason == string(enforce.ApprovalRequired) && record.Policy == "" {
		s.held++
	}
	if tool != nil && s.hides(tool, nil) {
		s.stub(s.tools, "tool", tool.Name, plainName())
	}
	switch {
	case r.Mapped(), r.Opaque && s.principal().HasOwnUser() && s.keepsGrants():
	case r.Tool != nil:
		s.stub(s.abilities, "ability", r.Tool.Name, plainName())
	case len(r.Rules) == 0:
		s.stub(s.routes, "route", patternFor(call, match, r), plainPattern())
	// A field that is sent back as it was read needs no rule, and passed the ceiling without one.
	case record.Reason != "" || !s.principal().Ceiling.Restricted():
		s.stubFields(resolved.UnmappedFields)
	}
}

// foresee judges a call by today's rules. The session looks nothing up, so an
// object's needs stay unknown: the record has those as they were at the time.
func (s *Suggestion) foresee(call *wprest.Call, record *audit.Record) *ceilingmap.Resolved {
	return s.rules.Inspect(record.Time).Foresee(call.Clone())
}

func (s *Suggestion) principal() principal.Principal {
	return s.agent.PrincipalAs(s.rules.User)
}

// keepsGrants is true where a smaller grant would give the agent surplus, and so close the plugins to it.
func (s *Suggestion) keepsGrants() bool {
	p := s.principal()
	return s.agent.Role != "" || p.HasOwnUser() && p.Ceiling.Restricted()
}

// hides reports whether the agent's curation would remove the tool, were allow its tools.allow.
func (s *Suggestion) hides(tool *ceilingmap.Tool, allow []string) bool {
	subject := SubjectOf(s.agent, s.rules)
	subject.Curation.Allow = allow
	return subject.DecideOffer(tool.Requirement()).Reason == enforce.ToolNotPermitted
}

// A rule is suggested only for a name that means itself: in the configuration,
// * is a wildcard and ${…} reads the environment.
var (
	plainName    = lazy.Regexp(`^[\w./-]{1,200}$`)
	plainPattern = lazy.Regexp(`^[A-Z]+ (/([\w.~:@-]+|\{\w+(\.\.\.)?\}))+$`)
)

func (s *Suggestion) stub(into tally, kind, name string, plain *regexp.Regexp) {
	if !plain.MatchString(name) || !into.add(name) {
		s.leaveOut("write the rule for the %s %.120q yourself", kind, name)
	}
}

// patternFor spells the call's route as the site registered it, so that one rule covers every id.
func patternFor(call *wprest.Call, match *routing.Match, r *ceilingmap.Requirement) string {
	method := r.Methods[0]
	if !slices.Contains(match.Route.Methods(), method) { // OPTIONS passes on the rule of any method
		method = slices.Concat(match.Route.Methods(), r.Methods)[0]
	}
	withTail := strings.TrimSuffix(match.Template, "}") + "...}"
	for _, route := range []string{match.Template, withTail} {
		if pattern, err := routing.ParsePattern(method + " " + route); err == nil && pattern.Matches(method, call.Route) {
			return pattern.String()
		}
	}
	return method + " " + call.Route
}

func (s *Suggestion) stubFields(names []string) {
	for _, name := range names {
		if key, isMeta := strings.CutPrefix(name, "meta."); isMeta {
			s.stub(s.meta, "meta key", key, plainName())
		} else {
			s.stub(s.fields, "field", name, plainName())
		}
	}
}
