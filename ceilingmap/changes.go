package ceilingmap

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file tells package change which object a call is about, and what it does to that.

// describeChanges lets policies ask for the call's changes. Nothing is worked out until one does.
func (r *resolution) describeChanges() {
	if r.Adjusts == nil || r.PolicesOnlyWrites && r.call.Reads() && !r.Write {
		return
	}
	sequence, earlier := r.sequence, r.lastChanges
	if !r.actual || sequence == nil {
		sequence, earlier = change.NewSequence(r.siteForChanges()), nil
	}
	r.Changes = sync.OnceValue(func() []change.Change {
		if earlier != nil {
			earlier()
		}
		call, opaque := r.changeCall()
		if opaque != "" {
			return change.Opaque(opaque)
		}
		return sequence.Add(call)
	})
	if r.actual {
		r.sequence, r.lastChanges = sequence, r.Changes
	}
}

func (s *Session) siteForChanges() change.Site {
	return change.Site{
		UserID: s.UserID, Now: s.now, Zone: s.zone(), StandIns: s.StandIns,
		Shown: func(route string) []jsontext.Value { return s.shown[route] },
		Answer: func(call *wprest.Call) (int, jsontext.Value, func()) {
			if found := s.answers[keyOf(call)]; found != nil {
				return found.status, found.body, nil
			}
			return 0, nil, func() { s.answerTo(call) }
		},
	}
}

// zoneOf follows wp_timezone. It returns nil if the index does not tell.
func zoneOf(index rawjson.Object) func() *time.Location {
	name := rawjson.String(index.Get("timezone_string"))
	offset, _ := wprest.ScalarText(index.Get("gmt_offset"))
	return sync.OnceValue(func() *time.Location {
		if name != "" {
			zone, _ := time.LoadLocation(name)
			return zone
		}
		if hours, err := strconv.ParseFloat(offset, 64); err == nil {
			return time.FixedZone("", int(hours*3600))
		}
		return nil
	})
}

// changeCall returns the call as package change takes it, or else why the gateway cannot see its object.
func (r *resolution) changeCall() (c change.Call, opaque string) {
	switch {
	case r.Tool != nil && !r.Describes:
		return c, "the gateway cannot see what an ability does"
	case r.match == nil || len(r.Rules) == 0:
		return c, "no rule describes this route"
	}
	c = change.Call{Route: wprest.UnpaddedRoute(r.call.Route), Params: maps.Clone(r.params), Declared: r.match.Args()}
	if r.Adjusts(&r.Requirement) {
		c.Params = r.call.With(r.Set).Params
	}
	c.IsOwn = func(string) bool { return true }
	c.IsIgnored = func(name string) bool { return name == "id" || slices.Contains(serverParams, name) }
	switch {
	case r.call.Method == http.MethodOptions:
		c.Type = "route"
		return c, ""
	case !strings.HasPrefix(r.Rules[0], "core: "):
		return r.pluginCall(c)
	case slices.ContainsFunc(showAnyObject, func(start string) bool { return strings.HasPrefix(r.Template, start) }):
		return c, "this route can show or change any object"
	}
	if kind := r.kind; kind != nil {
		if kind.postType != nil {
			kind = r.kindAt(kind.postType.route)
		}
		c.IsOwn = func(name string) bool { return slices.Contains(kind.fields, name) }
		c.IsIgnored = func(name string) bool {
			return name == "id" || slices.Contains(serverParams, name) || slices.Contains(kind.params, name) ||
				c.IsOwn(name) && !slices.Contains(c.Declared, name)
		}
		c.Lacks = slices.Clone(kind.unsupported)
		for _, t := range r.taxonomies {
			if !c.IsOwn(t.param) {
				c.Lacks = append(c.Lacks, t.param)
			}
		}
	}
	r.nameCoreObject(&c)
	if c.Action == change.Delete {
		c.Dependents = r.changedByDeletion()
	}
	// A plugin may add a field by any of those names.
	c.Lacks = slices.DeleteFunc(c.Lacks, func(name string) bool { return slices.Contains(c.Declared, name) })
	return c, ""
}

// showAnyObject are the starts of core's routes whose object may be a post or anything else.
var showAnyObject = []string{"/wp/v2/search", "/oembed/", "/wp/v2/block-renderer", "/wp/v2/widget-types/{id}/", "/wp-block-editor/", "/batch/"}

// actionOn is what the call's method does to an object, or to a collection.
func (r *resolution) actionOn(isOne bool) change.Action {
	switch {
	case !r.Write && isOne:
		return change.Read
	case !r.Write:
		return change.List
	case !isOne:
		return change.Create
	case r.call.Method != http.MethodDelete:
		return change.Update
	case r.Permanent:
		return change.Delete
	}
	return change.Trash
}

func (r *resolution) nameCoreObject(c *change.Call) {
	collection, rest, isOne := strings.Cut(r.Template, "/{")
	_, rest, _ = strings.Cut(rest, "}")
	c.Collection, c.ID, c.Action = collection, r.historyOwner(), r.actionOn(isOne)
	// The objects of core's other routes go by the route's name, such as "plugins".
	c.Type = cmp.Or(collection[strings.LastIndex(collection, "/")+1:], "index")
	switch collection {
	case commentsPath:
		c.Kind, c.Type, c.Hierarchical, c.Approved = change.Comment, "comment", true, r.approvesAtOnce()
	case usersPath:
		c.Kind, c.Type = change.User, "user"
	case usersPath + "/me":
		c.Kind, c.Type, c.ID, c.Action = change.User, "user", r.UserID, r.actionOn(true)
	case "/wp/v2/settings":
		c.Kind, c.Action = change.Settings, r.actionOn(true)
	}
	for _, t := range r.taxonomies {
		if t.route == collection {
			c.Kind, c.Type, c.Hierarchical = change.Term, t.name, t.hierarchical
			if !t.hierarchical {
				c.Lacks = append(c.Lacks, "parent")
			}
		}
	}
	if c.Kind == change.Term || c.Kind == change.User || c.Kind == change.Settings {
		c.Lacks = append(c.Lacks, "status")
	}
	for _, t := range r.types {
		if t.route == collection {
			r.namePost(c, t, rest)
		}
	}
}

// namePost completes a call on a post's route. rest is what follows the post's id there.
func (r *resolution) namePost(c *change.Call, t *postType, rest string) {
	c.Type = t.name
	if t.hasOwnController() || t.name == "nav_menu_item" {
		if rest != "" && r.Write {
			c.Action = change.Unseen
		} else if rest != "" {
			c.Action = change.List
		}
		return
	}
	c.Kind, c.Hierarchical = change.Post, t.hierarchical
	if t.name == "attachment" {
		c.Kind = change.Media
	}
	c.Post = change.PostType{Taxonomies: map[string]string{}, MayPublish: r.UserCapabilities[t.caps.of("publish_posts")], EveryStatus: r.statusesOfAll(t)}
	for _, name := range t.taxonomies {
		if tax := r.taxonomy(name); tax != nil {
			c.Post.Taxonomies[tax.param] = tax.route
		}
	}
	if rest == "" {
		return
	}
	c.Route = itemRoute(t.route, c.ID)
	if own := r.Index.Route(c.Route); own != nil && rest != "/edit" {
		c.Declared = own.Args()
	}
	switch {
	case !r.Write:
		c.Action = change.ReadHistory
	case r.call.Method == http.MethodDelete:
		c.Action = change.DeleteRevision
	case rest == "/autosaves":
		c.Action = change.Autosave
	case rest == "/edit":
		c.Action, c.ID = change.Copy, 0
	default:
		c.Action = change.Process
	}
}

// approvesAtOnce follows wp_check_comment_data, as far as that does not depend on the site's settings.
func (r *resolution) approvesAtOnce() bool {
	if r.isNote() {
		return true
	}
	id, _ := r.params.Int("post")
	p := r.posts.known[id]
	isSigned := r.params.Empty("author_name") && r.params.Empty("author_email") && r.params.Empty("author_url") && !r.namesAnotherUser("author")
	return isSigned && r.UserID != 0 && (r.UserCapabilities["moderate_comments"] || p != nil && p.author == r.UserID)
}

// pluginCall finds the object of a route that has a rule: the one that its GET shows, if a rule says that asking is safe.
func (r *resolution) pluginCall(c change.Call) (_ change.Call, opaque string) {
	c.Kind, c.Hierarchical, c.Collection = change.Plugin, true, c.Route
	if r.own != nil {
		c.IsOwn = r.own.has
	}
	last := c.Route[strings.LastIndex(c.Route, "/")+1:]
	parent := strings.TrimSuffix(c.Route, "/"+last)
	isItem := strings.HasSuffix(r.Template, "}")
	switch {
	case r.Write && r.call.Reads():
		opaque = "the gateway cannot see what this route changes"
	case last == "batch" && !isItem && r.own.hasList("update") && r.showsObject(parent+"/1", "}"):
		c.Action, c.Collection = change.Batch, parent
	case !isItem && r.showsObject(c.Route+"/1", "}") && (!r.Write || r.call.Method == http.MethodPost && !r.params.Has("id")):
		c.Action = r.actionOn(false)
	case !r.showsObject(c.Route, r.Template) || !isItem && (r.params.Has("id") || !r.Write):
		opaque = "this route has no GET that shows its object"
	case isItem:
		c.Action, c.Collection = r.actionOn(true), parent
		c.ID, _ = strconv.ParseInt(last, 10, 64)
	default:
		c.Action = r.actionOn(true)
	}
	for _, pack := range r.rules.allPacks() {
		for route, object := range pack.Objects {
			if capture.ReplaceAllString(route, "/*") == numbered.ReplaceAllString(c.Collection, "/*") {
				c.Plugin, c.Type = object, object.Type
			}
		}
	}
	return c, opaque
}

var numbered = regexp.MustCompile(`/\d+\b`)

// showsObject reports whether a rule maps the GET of a route as a read, and its template has that ending.
func (r *resolution) showsObject(route, ending string) bool {
	read := r.ForeseeRoute(wprest.Get(route, "context", "edit"))
	return read.Mapped() && !read.Write && read.Template != "" && strings.HasSuffix(read.Template, ending)
}

// FieldNames lists the fields that policies can read on core's objects and on those of the packs.
func FieldNames(packs []Pack) []string {
	names := []string{"subtype", "ancestors", "categories", "tags"}
	for _, row := range objectRows() {
		names = append(names, strings.Fields(strings.ReplaceAll(row.Fields, "*", ""))...)
	}
	for _, pack := range slices.Concat(packs, builtInPacks()) {
		names = slices.AppendSeq(names, maps.Keys(pack.Fields))
		for _, own := range pack.OwnFields {
			names = append(names, own...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
