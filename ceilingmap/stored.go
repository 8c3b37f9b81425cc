package ceilingmap

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"wp-agent-gateway/internal/rawjson"
)

// stored asks for an object as it is now: the given facts, and each field that the call sends.
func (r *resolution) stored(route, facts string) *answer {
	fields := []string{facts}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		switch name {
		case "title", "content", "excerpt":
			// Only the raw text, since rendering runs blocks and shortcodes. Comments take no dotted name.
			if !strings.HasPrefix(route, commentsPath+"/") {
				name += ".raw"
			}
			fields = append(fields, name)
		case "caption", "description", "meta", "attr_title":
			fields = append(fields, name)
		}
	}
	return r.ask(route, "context", "edit", "_fields", strings.Join(fields, ","))
}

func (r *resolution) storedPost(t *postType, id int64) *answer {
	return r.stored(itemRoute(t.route, id), postFacts)
}

// objectFacts returns the facts of the call's object. It returns nil, and leaves the
// call unable to pass, while they are unknown.
func (r *resolution) objectFacts(found *answer, route, facts string) rawjson.Object {
	if found != nil && found.status == http.StatusForbidden {
		// The site's user may not edit it either. The facts still tell which capability is lacking.
		found = r.ask(route, "_fields", facts)
	}
	if found != nil && found.status == http.StatusNotFound {
		r.Missing = found.body
	}
	return rawjson.Members(found.field())
}

// states returns each state that the call may find its post in: the stored one,
// and those that earlier items of its batch may bring about.
func (r *resolution) states(t *postType, id int64) []post {
	var p *post
	if r.actual {
		p = readPost(t, r.objectFacts(r.storedPost(t, id), itemRoute(t.route, id), postFacts))
		if p != nil {
			p.partial = false
		}
	} else {
		p = r.posts.get(id, t.name)
	}
	if p == nil || p.id != id {
		r.need("Using a "+t.name+" that the agent's WordPress user cannot read", r.needForHidden(t))
		return nil
	}
	if r.call.Method == http.MethodDelete {
		r.learnOwner(p, func(p *post) caps { return r.changePost("delete", p) })
	} else {
		r.learnOwner(p, r.editPost)
	}
	r.posts.put(id, p)
	return append([]post{*p}, r.foreseen[id]...)
}

// needForHidden is the need for a post that the site keeps from its own user. It names
// a capability that the user lacks, where there is one.
func (r *resolution) needForHidden(t *postType) caps {
	for _, generic := range []string{"edit_others_posts", "read_private_posts"} {
		if capability := t.caps.of(generic); !r.UserCapabilities[capability] {
			return all(capability)
		}
	}
	return unknown
}

// storedItself is the stored argument of judgeText for the object at the call's
// own route. A route without a capture creates one, and nothing is stored yet.
func (r *resolution) storedItself() func() *answer {
	route := strings.TrimSuffix(r.call.Route, "/autosaves")
	if len(r.match.Captures) == 0 && route != usersPath+"/me" {
		return nil
	}
	return func() *answer { return r.stored(route, "id") }
}
