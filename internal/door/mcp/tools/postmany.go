package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/wprest"
)

func (families) ManyPosts() []*Tool {
	return []*Tool{define(Tool{
		Name: "post.update_many", Title: "Update many posts", Write: true, Overwrites: true,
		Description: "Changes up to 100 posts, pages or images of one type in one call, each with its own fields, which work as in post-update. " +
			"To schedule, give each the status future and a date in the site's time zone, with no offset: summer time is taken care of. " +
			"The answer says what became of each.",
		Needs: forSomeType(func(t ceilingmap.PostType) []string { return t.Edit }),
	}, updatePosts)}
}

// CommonFields are the fields that are often set on many posts at once. The rest would double the size of the list of tools.
type CommonFields struct {
	Status        string  `json:"status,omitzero" jsonschema:"draft, pending, publish, private, or future with a date."`
	Date          string  `json:"date,omitzero" jsonschema:"Such as 2030-01-31T09:00:00."`
	Title         *string `json:"title,omitzero"`
	Excerpt       *string `json:"excerpt,omitzero"`
	FeaturedMedia *int64  `json:"featured_media,omitzero" min:"0"`
	AltText       *string `json:"alt_text,omitzero"`
	Caption       *string `json:"caption,omitzero"`
}

type postUpdate struct {
	ID int64 `json:"id" min:"1"`
	CommonFields
	Terms map[string][]termRef `json:"terms,omitzero" jsonschema:"For each taxonomy, such as category or post_tag, all of its terms, by name or id. They must exist."`
	Edits []textEdit           `json:"edits,omitzero"`
}

type postUpdates struct {
	Type    string       `json:"type,omitzero" default:"post" jsonschema:"The type of them all: post, page, attachment for media, or a custom type."`
	Updates []postUpdate `json:"updates" jsonschema:"One entry for each, with its id and what to change."`
}

func updatePosts(ctx context.Context, gateway Gateway, p postUpdates) (any, error) {
	site := gateway.Site()
	typ, err := postTypeNamed(site, p.Type)
	if err != nil {
		return nil, err
	}
	if len(p.Updates) == 0 || len(p.Updates) > MostObjects {
		return nil, invalid(`"updates" must have from 1 to %d entries, but it has %d.`, MostObjects, len(p.Updates))
	}
	objects, writes := make([]Object, len(p.Updates)), map[int64]*wprest.Call{}
	edits := make([][]passage.Edit, len(p.Updates))
	for i, u := range p.Updates {
		call, err := writeFields(site, typ, itemRoute(typ.Route, u.ID), u.CommonFields, u.Terms)
		if err == nil && len(call.Params)+len(u.Edits) == 0 {
			err = invalid("Nothing to change: give at least one field besides the id.")
		}
		if err == nil {
			edits[i], err = postChange{Edits: u.Edits}.edits()
		}
		if err != nil {
			return nil, aboutPost(u.ID, err)
		}
		objects[i], writes[u.ID] = Object{Type: typ.Name, ID: u.ID}, call
	}
	if err := checkDates(ctx, gateway, typ, writes); err != nil {
		return nil, err
	}
	if err := findTerms(ctx, gateway, typ, writes); err != nil {
		return nil, err
	}
	return gateway.Each(ctx, summaryOf(p.Updates, typ.Name), objects, func(ctx context.Context, i int) (any, error) {
		call := writes[objects[i].ID]
		reply, err := send(ctx, gateway, call, edits[i])
		if err != nil {
			return nil, err
		}
		return brieflySaved(call, reply, savedPost(site, typ, call, reply)), nil
	})
}

// summaryOf tells an approver, before they open the set, how much of it is to become public.
func summaryOf(updates []postUpdate, noun string) string {
	byStatus := map[string]int{}
	for _, u := range updates {
		byStatus[u.Status]++
	}
	summary := "Update " + text.Count(len(updates), noun)
	if n := byStatus["publish"]; n > 0 {
		summary += fmt.Sprintf(", publishing %d", n)
	}
	if n := byStatus["future"]; n > 0 {
		summary += fmt.Sprintf(", scheduling %d", n)
	}
	return summary
}

// findTerms leaves only ids among the terms of the writes, and looks each name up once.
// It creates no term, since a person who leaves a post out of the set could not take that back.
func findTerms(ctx context.Context, gateway Gateway, typ ceilingmap.PostType, writes map[int64]*wprest.Call) (err error) {
	finder, known := termFinder{gateway: gateway}, map[[2]string]int64{}
	for _, id := range slices.Sorted(maps.Keys(writes)) {
		lists := map[string][]int64{}
		for _, taxonomy := range taxonomiesOf(gateway.Site(), typ) {
			for ref := range rawjson.Elements(writes[id].Params[taxonomy.Param]) {
				key := [2]string{taxonomy.Name, string(ref)}
				if known[key] == 0 {
					if known[key], err = finder.find(ctx, taxonomy, ref); err != nil {
						return aboutPost(id, err)
					}
				}
				if finder.missing != nil {
					return aboutPost(id, invalid("No %s is named %q. Create it with term-create, and call again.", taxonomy.Name, finder.missing[0].name))
				}
				lists[taxonomy.Param] = append(lists[taxonomy.Param], known[key])
			}
		}
		setTerms(writes[id], lists, nil)
	}
	return nil
}

// aboutPost says which entry of a list a fault in the arguments lies in.
func aboutPost(id int64, err error) error {
	if fault, ok := errors.AsType[*InputError](err); ok && id != 0 {
		return invalid("For the id %d: %s", id, fault.Problem)
	}
	return err
}

// brieflySaved keeps, of the answer that post.update would give, the warnings and what shows that the write took effect.
func brieflySaved(call *wprest.Call, reply *Reply, saved jsontext.Value) jsontext.Value {
	fields := "status"
	if call.Params.Has("date") || call.Params.Has("date_gmt") || call.Params.Has("status") {
		fields += ",date,date_gmt"
	}
	if call.Params.Has("alt_text") {
		fields = "alt_text"
	}
	return append(pick(reply.Body, fields), rawjson.Members(saved).Without(strings.Split(postSummary+",date_gmt", ",")...)...).Value()
}
