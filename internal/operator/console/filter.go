package console

import (
	"cmp"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/internal/text/units"
)

// decisions are in the order that the chart stacks them.
func decisions() []string {
	return []string{string(audit.Allow), string(audit.Hold), string(audit.Deny)}
}

// span is a choice of time. The name "" is all time.
type span struct{ Name, Label string }

const (
	exactSpan = "exact"
	// localTime is how a browser's field writes a time.
	localTime = "2006-01-02T15:04"
)

func spans() []span {
	return []span{
		{"5m", "Last 5 minutes"}, {"15m", "Last 15 minutes"}, {"1h", "Last hour"}, {"today", "Today"}, {"yesterday", "Yesterday"},
		{"24h", "Last 24 hours"}, {"7d", "Last 7 days"}, {"30d", "Last 30 days"},
	}
}

// filter is what a listing is narrowed to, and the choices that its form offers.
type filter struct {
	Agent, Decision string
	Span            span
	// Since is the first moment and Until the first that is too late. Either may be zero.
	Since, Until time.Time
	// ZoneSite is the site in whose zone the form's times are, or "" for UTC.
	ZoneSite, ZoneName string

	Agents []string
	Spans  []span
}

// filterOf takes any agent's name, since records and changes outlive their agent.
func (c *console) filterOf(r *request, form url.Values, defaultSpan string) (filter, error) {
	agents, err := c.Operator.AgentNames(r.Context(), r.actor)
	if err != nil {
		return filter{}, err
	}
	f := filter{Agent: form.Get("agent"), Decision: form.Get("decision"), Agents: agents, Spans: spans()}
	if f.Decision != "" && !slices.Contains(decisions(), f.Decision) {
		return f, badInput("There is no decision %q. Choose allow, hold or deny.", f.Decision)
	}
	f.ZoneSite = c.zoneSite(r, f)
	if f.Agent != "" && !slices.Contains(f.Agents, f.Agent) {
		f.Agents = append(f.Agents, f.Agent)
	}
	now := c.at(f.ZoneSite, c.Now())
	if f.ZoneName = now.Location().String(); strings.HasPrefix(f.ZoneName, "UTC") {
		f.ZoneName = zoneName(now)
	}
	if defaultSpan == "" {
		f.Spans = slices.Insert(f.Spans, 0, span{"", "Any time"})
	}
	// Times that are filled in count, unless they are left from the last page and the person has now chosen another span.
	name, typed := form.Get("since"), form.Get("from")+form.Get("until") != ""
	switch {
	case typed && (name == exactSpan || form.Get("was") != exactSpan):
		typedIn := f.ZoneSite
		if form.Has("zone") && r.actor.Person == nil {
			typedIn = form.Get("zone") // The person may have chosen another site's agent as well.
		}
		err = f.setExact(form, c.Operator.Zone(typedIn), now.Location())
	case name == exactSpan:
		err = f.setSpan(defaultSpan, now)
	default:
		err = f.setSpan(cmp.Or(name, defaultSpan), now)
	}
	if !slices.Contains(f.Spans, f.Span) {
		f.Spans = append(f.Spans, f.Span)
	}
	return f, err
}

// zoneSite returns the person's site, or else a site whose zone all the agents in question share, or else "".
func (c *console) zoneSite(r *request, f filter) (site string) {
	if r.actor.Person != nil {
		return r.actor.Person.Site
	} else if slices.Contains(f.Agents, f.Agent) {
		return c.Operator.SiteOf(f.Agent)
	}
	same := map[string]bool{}
	for _, agent := range f.Agents {
		other := c.Operator.SiteOf(agent)
		if site = cmp.Or(site, other); !same[other] && c.Operator.Zone(other).String() != c.Operator.Zone(site).String() {
			return ""
		}
		same[other] = true
	}
	return site
}

// setSpan takes any duration, besides the names on offer. A day is one of now's zone.
func (f *filter) setSpan(name string, now time.Time) error {
	midnight := func(daysAgo int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location())
	}
	switch name {
	case "":
	case "today":
		f.Since = midnight(0)
	case "yesterday":
		f.Since, f.Until = midnight(1), midnight(0)
	default:
		length, err := units.ParseDuration(name)
		if err != nil || length <= 0 {
			return badInput("There is no span of time %q. Choose today, yesterday or a length such as 20m, 24h or 7d.", name)
		}
		f.Since = now.Add(-min(length, now.Sub(time.Unix(0, 0))))
	}
	f.Span = span{name, "Last " + name}
	if i := slices.IndexFunc(f.Spans, func(s span) bool { return s.Name == name }); i >= 0 {
		f.Span = f.Spans[i]
	}
	return nil
}

func (f *filter) setExact(form url.Values, typedIn, shownIn *time.Location) error {
	f.Span = span{exactSpan, "Exact times"}
	for field, bound := range map[string]*time.Time{"from": &f.Since, "until": &f.Until} {
		typed := form.Get(field)
		if typed == "" {
			continue
		}
		t, err := time.ParseInLocation(localTime, typed, typedIn)
		if err != nil {
			t, err = time.ParseInLocation(localTime+":05", typed, typedIn)
		}
		if err != nil || t.Year() < 1971 || t.Year() > 2200 {
			return badInput("%q is not a time such as 2026-03-01T14:05, between the years 1971 and 2200.", typed)
		}
		*bound = t.In(shownIn)
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return badInput("The span of time must begin before it ends. Go back and change one of the times.")
	}
	return nil
}

// Exact reports whether the person typed the times, which From and To then give back.
func (f filter) Exact() bool  { return f.Span.Name == exactSpan }
func (f filter) From() string { return f.typed(f.Since) }
func (f filter) To() string   { return f.typed(f.Until) }

func (f filter) typed(t time.Time) string {
	switch {
	case !f.Exact() || t.IsZero():
		return ""
	case t.Second() != 0:
		return t.Format(localTime + ":05")
	}
	return t.Format(localTime)
}

// Fields asks for the same filter again.
func (f filter) Fields() url.Values {
	fields := url.Values{}
	for name, value := range map[string]string{"agent": f.Agent, "decision": f.Decision, "since": f.Span.Name, "from": f.From(), "until": f.To()} {
		if value != "" {
			fields.Set(name, value)
		}
	}
	return fields
}

// Query is Fields for a link.
func (f filter) Query() template.URL { return template.URL(f.Fields().Encode()) } //nolint:gosec // Encode has escaped it.
