package tools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// The bounds of a briefing.
const (
	briefedTypes = 8
	briefedPages = 5
	briefedItems = 5
)

func (families) Briefing() []*Tool {
	return []*Tool{define(Tool{
		Name: "site.briefing", Title: "Brief me on the site", Needs: everyone,
		Description: "Gives an overview of the site: counts by post type, comments that await moderation, scheduled posts, shop figures, " +
			"and backups and core updates where a plugin reports them. A good first call. Every count covers only what you may read, " +
			"and one marked at_least stopped after 500 rows. left_out names each part that is missing, and why: do not take it for zero.",
	}, brief)}
}

// part is one section of a briefing.
type part struct {
	name string
	call *wprest.Call
	// needs is the capability that WordPress asks for the call, if any.
	needs string
	read  func(context.Context, Gateway, *wprest.Call) (any, error)
	// fromPlugin marks a part whose failure says nothing of the rest of the site.
	fromPlugin bool
	// absent says why there is no call to make.
	absent string
}

type omission struct {
	Part string `json:"part"`
	Why  string `json:"why"`
}

func brief(ctx context.Context, gateway Gateway, _ struct{}) (any, error) {
	briefing := map[string]any{"counts_cover": "Only what this agent may read. The site may hold more."}
	leftOut := []omission{}
	for _, p := range partsOf(gateway) {
		value, why, err := p.gather(ctx, gateway)
		if err != nil {
			return nil, err
		}
		if why != "" {
			leftOut = append(leftOut, omission{p.name, why})
		} else if section, key, nested := strings.Cut(p.name, "."); nested {
			entries, _ := briefing[section].(map[string]any)
			if entries == nil {
				entries = map[string]any{}
			}
			entries[key], briefing[section] = value, entries
		} else {
			briefing[p.name] = value
		}
	}
	identity, err := gateway.Identity(ctx)
	if err != nil {
		return nil, err
	}
	if policies := rawjson.At(identity, "policies"); policies != nil {
		briefing["your_policies"] = policies
	}
	briefing["left_out"] = leftOut
	return briefing, nil
}

// gather returns the part, or why it is left out. It makes no call that would be refused or held.
func (p part) gather(ctx context.Context, gateway Gateway) (value any, why string, err error) {
	if p.absent != "" {
		return nil, p.absent, nil
	}
	if permitted, err := gateway.Permits(ctx, p.call.Clone()); err != nil {
		return nil, "", err
	} else if !permitted && p.needs != "" {
		return nil, fmt.Sprintf("This agent may not read it, or only with approval. It takes %s.", p.needs), nil
	} else if !permitted {
		return nil, "This agent may not read it, or only with approval.", nil
	}
	value, err = p.read(ctx, gateway, p.call)
	if refusal, ok := errors.AsType[*SiteError](err); ok {
		return nil, fmt.Sprintf("The site answered %d: %.200s", refusal.Reply.Status, rawjson.String(rawjson.At(refusal.Reply.Body, "message"))), nil
	}
	if err != nil && p.fromPlugin && ctx.Err() == nil {
		return nil, shorten(err.Error()), nil
	}
	return value, "", err
}

func partsOf(gateway Gateway) []part {
	site := gateway.Site()
	parts := []part{{name: "site", call: describeSite(), read: reading(picking(siteSummary))}}
	for i, t := range editorialTypes(site) {
		if i >= briefedTypes {
			parts = append(parts, part{name: "published." + t.Name, absent: fmt.Sprintf("A briefing covers %d post types: use post-list for this one.", briefedTypes)})
			continue
		}
		unpublished := get(t.Route, "_fields", "id,status", "status", "draft,pending,private", "orderby", "id")
		parts = append(parts,
			part{name: "published." + t.Name, call: get(t.Route, "_fields", "id"), read: countPublished},
			part{name: "unpublished." + t.Name, call: unpublished, needs: t.ListUnpublished, read: countByStatus},
			part{name: "scheduled." + t.Name, call: scheduledPosts(t), needs: t.ListUnpublished, read: counting("next", showScheduled)},
		)
	}
	onRoutes := []part{
		{name: "held_comments", call: get(commentsRoute, "_fields", commentSummary, "status", "hold"), needs: "edit_posts", read: counting("newest", picking(commentSummary))},
		{name: "shop.today", call: get(salesRoute), needs: viewReports, fromPlugin: true, read: reading(salesTotals)},
		{name: "shop.this_month", call: get(salesRoute, "period", "month"), needs: viewReports, fromPlugin: true, read: reading(salesTotals)},
		{name: "shop.orders", call: get(orderTotalsRoute), needs: viewReports, fromPlugin: true, read: reading(ordersByStatus)},
	}
	parts = append(parts, slices.DeleteFunc(onRoutes, func(p part) bool { return site.Index.Find(http.MethodGet, p.call.Route) == nil })...)
	if site.Index.Find(http.MethodGet, salesRoute) == nil {
		parts = append(parts, part{name: "shop", absent: "The site has no WooCommerce reports."})
	}
	return append(parts,
		suppliedPart(gateway, "backups", "backup-status", "backup-list", "list-backups"),
		suppliedPart(gateway, "core_updates", "core-updates", "core-update-status"),
	)
}

func needsOf(ability *ceilingmap.Tool) string {
	needs := slices.Clone(ability.Requires)
	for _, anyOf := range ability.RequiresAny {
		needs = append(needs, strings.Join(anyOf, " or "))
	}
	return strings.Join(needs, ", ")
}

// suppliedPart comes from the first offered, read-only ability that takes no input, and
// either names the part in meta.briefing or has a name with one of the endings.
func suppliedPart(gateway Gateway, name string, endings ...string) part {
	for _, ability := range gateway.Site().Tools() {
		named := slices.ContainsFunc(endings, func(ending string) bool {
			return strings.HasSuffix(ability.Name, "/"+ending) || strings.HasSuffix(ability.Name, "-"+ending)
		})
		if ability.Write || ability.Dangerous || !named && rawjson.String(rawjson.At(ability.Described, "meta", "briefing")) != name {
			continue
		}
		if call := runWithoutInput(ability); call != nil && gateway.Offers(ability) {
			return part{name: name, call: call, fromPlugin: true, needs: needsOf(ability), read: reading(func(output jsontext.Value) jsontext.Value {
				if len(output) > maxQuoted {
					output = rawjson.Quote("Too long for a briefing: run the ability itself.")
				}
				return with(with(nil, "ability", rawjson.Quote(ability.Name)), "output", output).Value()
			})}
		}
	}
	return part{name: name, absent: "WordPress's REST API does not report it, and this agent is offered no read-only ability that does."}
}

// runWithoutInput returns the call that runs an ability, or nil if it cannot do without input.
func runWithoutInput(ability *ceilingmap.Tool) *wprest.Call {
	call := get(ceilingmap.AbilitiesRoute + "/" + ability.Name + "/run")
	schema := rawjson.Members(ability.InputSchema)
	switch {
	case len(schema) == 0 || schema.Get("default") != nil:
		return call
	case rawjson.String(schema.Get("type")) != "object" || len(rawjson.Strings(schema.Get("required"))) > 0:
		return nil
	}
	for _, property := range rawjson.Members(schema.Get("properties")) {
		if rawjson.True(rawjson.At(property.Value, "required")) {
			return nil
		}
	}
	return call.With(wprest.Params{"input": jsontext.Value("{}")})
}

func reading(show func(jsontext.Value) jsontext.Value) func(context.Context, Gateway, *wprest.Call) (any, error) {
	return func(ctx context.Context, gateway Gateway, call *wprest.Call) (any, error) {
		body, err := fetch(ctx, gateway, call)
		return show(body), err
	}
}

// countPublished takes the site's own total where the first row shows that the agent can read them.
func countPublished(ctx context.Context, gateway Gateway, call *wprest.Call) (any, error) {
	page, err := Paging{Page: 1, PerPage: 1}.fetch(ctx, gateway, call, allVisible)
	if err != nil {
		return nil, err
	}
	if page.Total != nil {
		return map[string]any{"count": *page.Total}, nil
	}
	return count(ctx, gateway, call, func(map[string]any, jsontext.Value) {})
}

func countByStatus(ctx context.Context, gateway Gateway, call *wprest.Call) (any, error) {
	return count(ctx, gateway, call, func(figures map[string]any, row jsontext.Value) {
		status := rawjson.String(rawjson.At(row, "status"))
		n, _ := figures[status].(int)
		figures[status] = n + 1
	})
}

// counting counts a list, and shows its first rows under that name.
func counting(name string, show func(jsontext.Value) jsontext.Value) func(context.Context, Gateway, *wprest.Call) (any, error) {
	return func(ctx context.Context, gateway Gateway, call *wprest.Call) (any, error) {
		return count(ctx, gateway, call, func(figures map[string]any, row jsontext.Value) {
			if first, _ := figures[name].([]jsontext.Value); len(first) < briefedItems {
				figures[name] = append(first, show(row))
			}
		})
	}
}

// count counts the rows that reach the agent. The site's total includes those that do not.
func count(ctx context.Context, gateway Gateway, call *wprest.Call, note func(figures map[string]any, row jsontext.Value)) (any, error) {
	figures := map[string]any{}
	done, err := Scanning{Page: 1}.scan(ctx, gateway, call, briefedPages, func(rows []jsontext.Value) (bool, error) {
		for _, row := range rows {
			note(figures, row)
		}
		return false, nil
	})
	if done.Complete {
		figures["count"] = done.Scanned
	} else {
		figures["at_least"] = done.Scanned
	}
	return figures, err
}
