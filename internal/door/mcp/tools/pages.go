package tools

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// Paging holds the arguments of a tool that returns one page of a list.
type Paging struct {
	Page    int `json:"page,omitzero" default:"1" min:"1" max:"1000000" jsonschema:"The page to return: next_page of the last answer."`
	PerPage int `json:"per_page,omitzero" default:"20" min:"1" max:"100" jsonschema:"The most items on a page."`
}

// listing is one page of a list. WordPress counts rows that the agent may not read, so a
// total is given as one only where it is known to count none of those.
type listing struct {
	Items       []jsontext.Value `json:"items"`
	Total       *int             `json:"total,omitzero"`
	TotalAtMost int              `json:"total_at_most,omitzero"`
	NextPage    int              `json:"next_page,omitzero"`
	// SiteTime comes with a list of posts, whose dates it explains.
	SiteTime string `json:"site_time,omitzero"`
}

// Whether every row of a list is open to whoever may ask for the list.
const allVisible, someMayBeHidden = true, false

func (p Paging) fetch(ctx context.Context, gateway Gateway, call *wprest.Call, visible bool) (*listing, error) {
	call = call.With(wprest.Texts("page", strconv.Itoa(p.Page), "per_page", strconv.Itoa(p.PerPage)))
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, err
	}
	if reply.Body.Kind() != '[' {
		return nil, &SiteError{Reply: reply}
	}
	page := &listing{Items: slices.Collect(rawjson.Elements(reply.Body))}
	total, err := strconv.Atoi(reply.Header.Get("X-WP-Total"))
	counted := err == nil
	if counted && p.Page*p.PerPage < total || !counted && len(page.Items) >= p.PerPage {
		page.NextPage = p.Page + 1
	}
	switch {
	case p.Page == 1 && page.NextPage == 0:
		page.Total = new(len(page.Items))
	case counted && visible && len(page.Items) >= min(p.PerPage, total-(p.Page-1)*p.PerPage):
		page.Total = &total
	default:
		page.TotalAtMost = total
	}
	return page, nil
}

// list returns one page, with each row as show gives it.
func (p Paging) list(ctx context.Context, gateway Gateway, call *wprest.Call, visible bool, show func(jsontext.Value) jsontext.Value) (*listing, error) {
	page, err := p.fetch(ctx, gateway, call, visible)
	if err != nil {
		return nil, err
	}
	for i, row := range page.Items {
		page.Items[i] = show(row)
	}
	return page, nil
}

// The bounds of a search that has to read every row.
const (
	rowsPerPage  = 100
	maxScanPages = 20
	// searchTime leaves room for an answer before a client gives up.
	searchTime = 25 * time.Second
	// enoughFound ends a search with the page that reaches it.
	enoughFound = 50
	scanBound   = "One call reads at most 2,000, and stops early once it has found 50: if complete is false, call again with next_page as page."
)

// Scanning holds the argument of a tool that reads many pages.
type Scanning struct {
	Page int `json:"page,omitzero" default:"1" min:"1" max:"1000000" jsonschema:"Where to go on: next_page of an answer that stopped short."`
}

// progress says how far a search came.
type progress struct {
	Scanned  int    `json:"scanned"`
	Complete bool   `json:"complete"`
	NextPage int    `json:"next_page,omitzero"`
	Stopped  string `json:"stopped_short,omitzero"`
}

// findings is the answer of a search.
type findings struct {
	Items []jsontext.Value `json:"items"`
	progress
	NotChecked string `json:"not_checked,omitzero"`
}

// scan hands a list to visit, page by page, until it ends, visit has enough or the bound is reached.
func (s Scanning) scan(ctx context.Context, gateway Gateway, call *wprest.Call, mostPages int, visit func(rows []jsontext.Value) (enough bool, err error)) (progress, error) {
	p := progress{NextPage: s.Page}
	deadline := time.Now().Add(searchTime)
	for range mostPages {
		page, err := Paging{Page: p.NextPage, PerPage: rowsPerPage}.fetch(ctx, gateway, call, someMayBeHidden)
		if err != nil {
			return p, err
		}
		p.Scanned, p.NextPage = p.Scanned+len(page.Items), page.NextPage
		enough, err := visit(page.Items)
		if p.Complete = p.NextPage == 0; err != nil || p.Complete {
			return p, err
		}
		if enough || time.Now().After(deadline) {
			break
		}
	}
	p.Stopped = fmt.Sprintf("More remain to be read. Call again with page %d.", p.NextPage)
	return p, nil
}
