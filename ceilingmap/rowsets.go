package ceilingmap

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// rowSet holds whole rows of one list, as a visitor or the user is shown them.
type rowSet struct {
	lookup Lookup
	list   *wprest.Call
	rows   facts[rawjson.Row]
	// oneByOne asks for each object at its own route.
	oneByOne bool
	// refused is set once the site has turned the list down altogether.
	refused bool
}

// rowSet returns the rows that someone gets from a list. who tells that reader from the others.
func (s *Session) rowSet(who string, lookup Lookup, list *wprest.Call) *rowSet {
	key := who + " " + list.Route + "?" + list.Params.Query()
	if s.rowSets == nil {
		s.rowSets = map[string]*rowSet{}
	}
	if s.rowSets[key] == nil {
		s.rowSets[key] = &rowSet{lookup: lookup, list: list}
	}
	return s.rowSets[key]
}

// get returns a row, which is nil if the list lacks it. known is false until the list has been asked.
func (set *rowSet) get(id int64) (row rawjson.Object, known bool) {
	if found := set.rows.get(id, ""); found != nil {
		return found.Members, true
	}
	_, known = set.rows.known[id]
	return nil, known
}

func (s *Session) wantsRows() bool {
	for _, set := range s.rowSets {
		if len(set.rows.wanted) > 0 {
			return true
		}
	}
	return false
}

func (s *Session) fetchRowSets(ctx context.Context) error {
	for _, set := range s.rowSets {
		err := set.fetch(ctx, set.rows.takeWanted(), func(row *rawjson.Row) { set.rows.put(rawjson.Int(row.Members.Get("id")), row) })
		if err != nil {
			return err
		}
	}
	return nil
}

// fetch reads objects by their ids, a hundred to a call.
func (set *rowSet) fetch(ctx context.Context, ids []int64, learn func(*rawjson.Row)) error {
	slices.Sort(ids)
	if set.oneByOne {
		return set.fetchEach(ctx, ids, learn)
	}
	for chunk := range slices.Chunk(ids, maxPerPage) {
		include := make([]string, len(chunk))
		for i, id := range chunk {
			include[i] = strconv.FormatInt(id, 10)
		}
		page := wprest.Texts("include", strings.Join(include, ","), "per_page", strconv.Itoa(maxPerPage))
		status, rows, err := lookAtRows(ctx, set.lookup, set.list.With(page))
		if err != nil {
			return err
		}
		if status != http.StatusOK {
			set.refused = true
			continue
		}
		for i := range rows {
			learn(&rows[i])
		}
	}
	return nil
}

// RowLookup is a [Lookup] that can return a list's rows without reading it a second time.
type RowLookup interface {
	LookAtRows(ctx context.Context, call *wprest.Call) (status int, rows []rawjson.Row, err error)
}

func lookAtRows(ctx context.Context, lookup Lookup, call *wprest.Call) (int, []rawjson.Row, error) {
	if quicker, ok := lookup.(RowLookup); ok {
		return quicker.LookAtRows(ctx, call)
	}
	status, body, err := lookup.Look(ctx, call)
	return status, rawjson.Rows(body), err
}

func (set *rowSet) fetchEach(ctx context.Context, ids []int64, learn func(*rawjson.Row)) error {
	for _, id := range ids {
		status, body, err := set.lookup.Look(ctx, wprest.Get(itemRoute(set.list.Route, id)).With(set.list.Params))
		if err != nil {
			return err
		}
		if status == http.StatusOK {
			learn(&rawjson.Row{Value: body, Members: rawjson.Members(body)})
		}
	}
	return nil
}
