package ceilingmap

import (
	_ "embed"
	"net/http"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// coreRule is the rule of one core handler.
type coreRule struct {
	methods []string
	name    string
	kind    *objectKind
	apply   func(*resolution)
}

// coreRow is a row of core.yaml, which explains the keys.
type coreRow struct {
	Methods   string   `yaml:"methods"`
	Routes    []string `yaml:"routes"`
	Action    string   `yaml:"action"`
	Requires  []string `yaml:"requires"`
	Before68  []string `yaml:"before_6_8"`
	Write     *bool    `yaml:"write"`
	Dangerous bool     `yaml:"dangerous"`
	Permanent bool     `yaml:"permanent"`
	Public    bool     `yaml:"public"`
	Renders   bool     `yaml:"renders"`
	Also      string   `yaml:"also"`
}

//go:embed core.yaml
var coreTable []byte

var coreRows = sync.OnceValue(func() []coreRow {
	var rows []coreRow
	if err := yaml.Load(coreTable, &rows, yaml.WithKnownFields()); err != nil {
		panic("core.yaml: " + err.Error())
	}
	return rows
})

// namedRules are the rules in Go that core.yaml refers to.
func namedRules() map[string]func(*resolution) {
	return map[string]func(*resolution){
		"list_abilities":  (*resolution).listAbilities,
		"get_ability":     (*resolution).getAbility,
		"run_ability":     (*resolution).runAbility,
		"list_comments":   (*resolution).listComments,
		"get_comment":     (*resolution).getComment,
		"create_comment":  (*resolution).createComment,
		"change_comment":  (*resolution).changeComment,
		"list_users":      (*resolution).listUsers,
		"get_user":        (*resolution).getUser,
		"write_user":      (*resolution).writeUser,
		"delete_user":     (*resolution).deleteUser,
		"read_index":      (*resolution).readIndex,
		"read_types":      (*resolution).readTypes,
		"read_taxonomies": (*resolution).readTaxonomies,
		"read_statuses":   (*resolution).readStatuses,
		"read_themes":     (*resolution).readThemes,
		"read_styles":     (*resolution).readGlobalStyles,
		"write_styles":    (*resolution).writeGlobalStyles,
		"write_template":  (*resolution).writeTemplate,
		"write_widget":    (*resolution).writeWidget,
		"install_plugin":  (*resolution).installPlugin,
		"render_block":    (*resolution).renderBlock,
		"view_config":     (*resolution).readViewConfig,
	}
}

const editable = "POST,PUT,PATCH"

func (m *Map) addCoreRules() {
	named := namedRules()
	for _, row := range coreRows() {
		also, required := named[row.Also], m.rowCaps(row)
		if also == nil && row.Also != "" {
			panic("core.yaml: no rule is named " + row.Also)
		}
		for _, template := range row.Routes {
			m.addCoreRule(row.Methods, template, func(r *resolution) {
				r.need(row.Action, required)
				r.Dangerous, r.Permanent = row.Dangerous, row.Permanent
				if row.Write != nil {
					r.Write = *row.Write
				}
				if row.Public && r.Surplus != nil {
					r.Sender = VisitorFirst
				}
				if row.Renders {
					r.refuseRendering()
				}
				if also != nil {
					also(r)
				}
			})
		}
	}
	for _, t := range m.types {
		if !t.hasOwnController() {
			m.addPostRules(t)
		}
	}
	for _, t := range m.taxonomies {
		m.addTermRules(t)
	}
	// A namespace's index is as public as the site's.
	for route := range m.Index.Routes() {
		if route.Template == "/"+route.Namespace && slices.Equal(route.Args(), []string{"namespace", "context"}) {
			m.addCoreRule(http.MethodGet, route.Template, func(*resolution) {})
		}
	}
}

func (m *Map) rowCaps(row coreRow) caps {
	names := row.Requires
	if m.before68 && row.Before68 != nil {
		names = row.Before68
	}
	required := anyone
	for _, name := range names {
		if name == "any_editor" {
			required = required.and(m.anyEditor)
		} else {
			required = required.and(all(name))
		}
	}
	return required
}

func (m *Map) addCoreRule(methods, template string, apply func(*resolution)) {
	m.core[template] = append(m.core[template], coreRule{strings.Split(methods, ","), "core: " + methods + " " + template, m.kindAt(template), apply})
}

// applyCoreRule goes by the route that WordPress will dispatch to, so a plugin's
// route that only looks like one of core's gets no rule.
func (r *resolution) applyCoreRule() bool {
	if r.match == nil {
		return false
	}
	for _, rule := range r.core[r.match.Template] {
		if r.call.Method == http.MethodOptions {
			r.use("core: OPTIONS describes a route and runs nothing") // rest_handle_options_request
			return true
		}
		if slices.Contains(rule.methods, r.Methods[0]) {
			r.use(rule.name)
			r.Write = !r.call.Reads()
			r.kind = rule.kind
			rule.apply(r)
			return true
		}
	}
	return false
}
