package ceilingmap

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// AbilitiesRoute lists a site's abilities.
const AbilitiesRoute = "/wp-abilities/v1/abilities"

// ownDeclaration is the rule of an ability that says itself what it needs.
const ownDeclaration = "the ability's meta.required_capability"

// primitives has the cases of map_meta_cap that need no object. No user's map holds the keys.
var primitives = map[string]string{
	"customize": "edit_theme_options", "edit_css": "unfiltered_html", "add_users": "promote_users", "update_php": "update_core",
	"upload_plugins": "install_plugins", "upload_themes": "install_themes", "deactivate_plugins": "activate_plugins",
	"manage_privacy_options": "manage_options", "export_others_personal_data": "manage_options", "erase_others_personal_data": "manage_options",
	"manage_post_tags": "manage_categories", "edit_categories": "manage_categories", "edit_post_tags": "manage_categories",
	"delete_categories": "manage_categories", "delete_post_tags": "manage_categories", "assign_categories": "edit_posts", "assign_post_tags": "edit_posts",
}

// aboutAnObject matches the cases that do need one. Without it, such a name does not say what a call needs.
var aboutAnObject = regexp.MustCompile(`^(read|edit|delete|publish|assign|promote|remove)_(post|page|term|comment|user)(_meta)?$`)

// ReadAbility reads an ability as the site describes it.
func (m *Map) ReadAbility(ability jsontext.Value) *Tool {
	ability = ability.Clone()
	fields := rawjson.Members(ability)
	meta := rawjson.Members(fields.Get("meta"))
	notes := rawjson.Members(meta.Get("annotations"))
	tool := &Tool{
		Name:                rawjson.String(fields.Get("name")),
		Category:            rawjson.String(fields.Get("category")),
		Dangerous:           wprest.IsTrue(notes.Get("destructive")),
		Mandatory:           rawjson.True(meta.Get("mandatory")),
		InputSchema:         fields.Get("input_schema"),
		Described:           ability,
		SensitiveParameters: rawjson.Strings(meta.Get("sensitive_parameters")),
	}
	tool.Write = !rawjson.True(notes.Get("readonly")) || wprest.IsTrue(meta.Get("write")) || wprest.IsTrue(meta.Get("mutating")) ||
		slices.Contains(m.rules.settings.WriteCategories, tool.Category)

	operatorSaysWrite := m.rules.settings.Own.applyTo(tool)
	packs := m.rules.packs()
	if at := slices.IndexFunc(packs, func(p Pack) bool { return p.withholds(tool.Name) }); at >= 0 {
		tool.WithheldBy = packs[at].Name
	}
	declared := strings.TrimSpace(rawjson.String(meta.Get("required_capability")))
	if tool.Rule == "" && declared != "" && !aboutAnObject.MatchString(declared) && tool.WithheldBy == "" {
		tool.Requires, tool.Rule = []string{cmp.Or(primitives[declared], declared)}, ownDeclaration
	}
	for _, pack := range packs {
		if write := pack.applyTo(tool); write != nil && *write {
			tool.Write = true
		}
	}
	if operatorSaysWrite != nil {
		tool.Write = *operatorSaysWrite
	}
	return tool
}

// Tools returns the abilities that the site had when it was described, by name.
func (m *Map) Tools() []*Tool {
	return slices.SortedFunc(maps.Values(m.tools), func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
}

func (r *resolution) needTool(tool *Tool) {
	own := tool.Requirement()
	r.Tool, r.Opaque = tool, own.Opaque
	r.Needs = append(r.Needs, own.Needs...)
	if own.Mapped() {
		r.use(tool.Rule)
	} else {
		r.Unmapped = own.Unmapped
	}
}

func (r *resolution) listAbilities() { r.Catalog = true }

func (r *resolution) getAbility() {
	r.Describes = true
	r.needNamedTool()
}

func (r *resolution) runAbility() {
	r.needNamedTool()
	r.Write, r.Dangerous = r.Tool.Write, r.Tool.Dangerous
	if r.Tool.Name == "core/get-user-info" && r.borrowerLacks("edit_users") {
		r.need("Reading another user's profile", editUsers)
	}
	if r.params.Has("_embed") {
		// WordPress would follow whatever links the ability's output holds.
		r.set("_embed", nil)
	}
}

// needNamedTool asks the site about an ability that was registered since its description.
func (r *resolution) needNamedTool() {
	name := r.match.Captures["name"]
	if tool := r.tools[name]; tool != nil {
		r.needTool(tool)
	} else if found := r.ask(AbilitiesRoute + "/" + name); rawjson.String(found.field("name")) == name {
		r.needTool(r.ReadAbility(found.body))
	} else {
		r.Tool = &Tool{Name: name, Write: !r.call.Reads(), Unknown: true}
		r.Unmapped = fmt.Sprintf("The site shows no ability named %.80q.", name)
	}
}

// Ability returns the ability of that name, or nil if the site did not show one when it was described.
func (m *Map) Ability(name string) *Tool { return m.tools[name] }

// WithHidden returns the rules for running one ability that the site keeps out of REST.
// Its annotations cannot be read, so it writes unless a rule says otherwise, and is dangerous if it writes.
func (m *Map) WithHidden(name string) *Map {
	tool := m.ReadAbility(rawjson.Object{{Name: "name", Value: rawjson.Quote(name)}}.Value())
	tool.Dangerous = tool.Dangerous || tool.Write
	return m.With(tool)
}

// With returns the rules for running one ability that the site's description lacks.
func (m *Map) With(tool *Tool) *Map {
	narrowed := *m
	narrowed.tools = map[string]*Tool{tool.Name: tool}
	return &narrowed
}
