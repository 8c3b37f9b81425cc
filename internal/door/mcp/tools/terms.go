package tools

import (
	"context"
	"errors"
	"fmt"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
)

const termSummary = "id,taxonomy,name,slug,parent,count"

func (families) Terms() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "term.list", Title: "List terms",
			Description: "Lists or searches categories, tags or the terms of a custom taxonomy. post-create and post-update take their names or ids.",
			Needs: func(site *ceilingmap.Map) [][]string {
				if len(site.Taxonomies()) == 0 {
					return nil
				}
				return everyone(site)
			},
		}, listTerms),
		define(Tool{
			Name: "term.create", Title: "Create a term", Write: true,
			Description: "Creates a category, a tag or a term of a custom taxonomy. If the name is taken, the error gives the id of the term that has it.",
			Needs: func(site *ceilingmap.Map) [][]string {
				var capabilities []string
				for _, taxonomy := range site.Taxonomies() {
					capabilities = append(capabilities, taxonomy.Create)
				}
				return anyOf(capabilities)
			},
		}, createTerm),
	}
}

// InTaxonomy holds the argument that names a taxonomy.
type InTaxonomy struct {
	Taxonomy string `json:"taxonomy,omitzero" default:"category" jsonschema:"category, post_tag or a custom taxonomy."`
}

type termQuery struct {
	InTaxonomy
	Search string `json:"search,omitzero" jsonschema:"Text to find in the name or the slug."`
	Post   int64  `json:"post,omitzero" min:"1" jsonschema:"Only the terms of the post with this id."`
	Paging
}

func listTerms(ctx context.Context, gateway Gateway, q termQuery) (any, error) {
	taxonomy, err := taxonomyNamed(gateway.Site().Taxonomies(), q.Taxonomy)
	if err != nil {
		return nil, err
	}
	return q.list(ctx, gateway, get(taxonomy.Route, "_fields", termSummary, "search", q.Search, "post", digits(q.Post)), allVisible, picking(termSummary))
}

// TermFields holds what is sent on to WordPress as it is.
type TermFields struct {
	Name        string `json:"name" min:"1" jsonschema:"The name of the term."`
	Slug        string `json:"slug,omitzero" jsonschema:"The last part of its address."`
	Description string `json:"description,omitzero" jsonschema:"What it is for."`
	Parent      int64  `json:"parent,omitzero" min:"0" jsonschema:"The id of its parent, in a taxonomy with a hierarchy."`
}

type newTerm struct {
	InTaxonomy
	TermFields
}

func createTerm(ctx context.Context, gateway Gateway, t newTerm) (any, error) {
	taxonomy, err := taxonomyNamed(gateway.Site().Taxonomies(), t.Taxonomy)
	if err != nil {
		return nil, err
	}
	created, err := write(ctx, gateway, post(taxonomy.Route, t.TermFields), termSummary)
	if refusal, ok := errors.AsType[*SiteError](err); ok {
		nameExistingTerm(refusal.Reply)
	}
	return created, err
}

// nameExistingTerm puts the id in the message, which may be all that a model is shown.
func nameExistingTerm(refusal *Reply) {
	fields := rawjson.Members(refusal.Body)
	if id := rawjson.Int(rawjson.At(fields.Get("data"), "term_id")); id != 0 {
		fields.Replace("message", rawjson.Quote(fmt.Sprintf("%s Its id is %d.", rawjson.String(fields.Get("message")), id)))
		refusal.Body = fields.Value()
	}
}
