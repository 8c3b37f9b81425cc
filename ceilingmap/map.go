// Package ceilingmap says what a call needs: which primitive capabilities, whether it
// writes and whether it is dangerous. It works that out from core's rules, the rule
// packs and the operator's rules, and it decides nothing.
//
// Like WordPress's map_meta_cap, the answer depends on the route, the parameters
// and the stored object. The package does no I/O: it is handed a [Lookup] for the
// facts that a rule asks for. A fact that is unknown, and a parameter that is
// not plainly harmless, always count against the caller. The zero [Requirement] is
// unmapped, and a pack opens nothing by omission.
package ceilingmap

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wp-agent-gateway/principal"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/kses"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// Description is what a site says of itself to one user, as valid JSON.
type Description struct {
	// UserID is 0 for a visitor.
	UserID           int64
	UserCapabilities map[string]bool
	// Roles, Individual and Doubt are those of [principal.WordPressUser].
	Roles, Individual []string
	Doubt             string
	// SuperAdmin marks a user of a multisite network who holds every capability, or may.
	SuperAdmin bool
	// Index is the reply to GET /.
	Index jsontext.Value
	// Types, Taxonomies and Statuses hold the replies of those routes. An entry
	// in a later reply, such as one for context=edit, replaces an earlier one.
	Types, Taxonomies, Statuses []jsontext.Value
	Abilities                   []jsontext.Value
}

// Map holds the rules for one site and one of its users. It is immutable.
type Map struct {
	// Index is the site's routes, and Root the address under which it links to them.
	Index  *routing.Index
	Root   routing.Root
	UserID int64
	// UserCapabilities are those by which calls are judged. User has them as the site shows them, which differs for a super admin.
	UserCapabilities map[string]bool
	User             principal.WordPressUser
	// offset is how far the site's clocks were ahead of UTC when it was described, in seconds.
	offset int

	rules      *Rules
	core       map[string][]coreRule // by route template
	types      []*postType
	taxonomies []*taxonomy
	statuses   map[string]status
	tools      map[string]*Tool
	anyEditor  caps
	frontPages [2]int64
	home       string
	zone       func() *time.Location
	before68   bool
	before69   bool
	kses       *kses.Rules

	installation installation
}

// New joins a site's description with the rules.
func New(d Description, rules *Rules) (*Map, error) {
	index, err := routing.ParseIndex(d.Index)
	if err != nil {
		return nil, err
	}
	site := rawjson.Members(d.Index)
	m := &Map{
		Index: index, UserID: d.UserID, UserCapabilities: d.UserCapabilities,
		User:  principal.WordPressUser{ID: d.UserID, Capabilities: maps.Clone(d.UserCapabilities), Roles: d.Roles, Individual: d.Individual, Doubt: d.Doubt},
		rules: rules, core: map[string][]coreRule{}, tools: map[string]*Tool{},
		frontPages: frontPages(d.Index),
		zone:       zoneOf(site),
		home:       strings.TrimRight(rawjson.String(site.Get("home")), "/"),
		// The index has named the front page since WordPress 6.8.
		before68:     site.Get("page_on_front") == nil,
		installation: installationOf(d.Index),
	}
	// get_option gives the hours as a number or as a text.
	hours, _ := strconv.ParseFloat(strings.Trim(string(site.Get("gmt_offset")), `"`), 64)
	m.offset = int(hours * 3600)
	m.addImpliedCapabilities()
	for self := range rawjson.Elements(rawjson.At(site.Get("routes"), "/", "_links", "self")) {
		m.Root = routing.Root(rawjson.String(rawjson.At(self, "href")))
	}
	m.learnTypes(d)
	m.addCoreRules()
	templates := map[string]bool{}
	for route := range index.Routes() {
		templates[route.Template] = true
	}
	m.before69 = !templates[AbilitiesRoute] && !templates["/wp/v2/icons"]
	m.kses = kses.For(func(template string) bool { return templates[template] })
	if address, err := url.Parse(rawjson.String(site.Get("url"))); err == nil {
		m.kses = m.kses.WithUploadHost(address.Host)
	}
	for _, ability := range d.Abilities {
		tool := m.ReadAbility(ability)
		m.tools[tool.Name] = tool
	}
	if d.SuperAdmin {
		m.UserCapabilities = m.superAdminCapabilities()
	}
	return m, nil
}

// Zone returns the site's time zone. One that has no name, or a name that Go lacks, keeps its present offset.
func (m *Map) Zone() *time.Location {
	if zone := m.zone(); zone != nil && zone.String() != "" && zone.String() != "Local" {
		return zone
	}
	return time.FixedZone(time.Time{}.In(time.FixedZone("", m.offset)).Format("UTC-07:00"), m.offset)
}

// addImpliedCapabilities completes the user's map with what plugins give its roles through filters.
func (m *Map) addImpliedCapabilities() {
	for _, capability := range m.rules.impliedBy(m.User.Roles) {
		if !m.UserCapabilities[capability] {
			m.User.Implied = append(m.User.Implied, capability)
			m.UserCapabilities = maps.Clone(m.UserCapabilities)
			m.UserCapabilities[capability] = true
		}
	}
}

func frontPages(settings jsontext.Value) [2]int64 {
	fields := rawjson.Members(settings)
	return [2]int64{rawjson.Int(fields.Get("page_on_front")), rawjson.Int(fields.Get("page_for_posts"))}
}

// Capabilities lists every capability that the site's user, types and taxonomies name.
func (m *Map) Capabilities() []string {
	names := slices.Collect(maps.Keys(m.UserCapabilities))
	for _, t := range m.types {
		names = append(names, t.caps.names()...)
	}
	for _, t := range m.taxonomies {
		names = append(names, t.caps.names()...)
	}
	return names
}

var firstNumber = regexp.MustCompile(`^(.*?/)0*(\d+)(?:/|$)`)

// Object names the stored object that a bound call may change, or "" if there is none.
// Calls that share an object must not run between each other's look-up and write.
func Object(call *wprest.Call) string {
	if call.Reads() {
		return ""
	}
	if parts := firstNumber.FindStringSubmatch(call.Route); parts != nil {
		return strings.ToLower(parts[1]) + parts[2]
	}
	if call.Method != http.MethodPost || call.Route == "/wp/v2/settings" {
		return strings.ToLower(call.Route)
	}
	return ""
}

func itemRoute(collection string, id int64) string {
	return collection + "/" + strconv.FormatInt(id, 10)
}

// Knows reports whether the description covers a route. If not, the site may have gained it since.
func (m *Map) Knows(route string) bool { return m.Index.Route(route) != nil }
