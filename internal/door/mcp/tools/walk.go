package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// The bounds of one walk. Its time leaves room for an answer before a client gives up.
const (
	walkPages = 100
	walkTime  = 25 * time.Second
)

// anyStatus lists all but the trash and the editor's empty drafts.
var anyStatus = wprest.Texts("status", "any")

// walk reads the texts of every object that the agent may see, a page at a time. It does not use WordPress's
// search, which knows nothing of escapes or footnotes, gives some characters a meaning, and is often a plugin's.
type walk struct {
	gateway Gateway
	// ids, unless nil, are the only objects to read.
	ids []int64
	// visit is given rows as they are stored, or else as they are rendered. If it does not take them, the walk ends before their page.
	visit func(ctx context.Context, typ ceilingmap.PostType, rows []jsontext.Value, stored bool) (taken bool)

	pages    int
	deadline time.Time
	seen     map[int64]bool
	// searched counts the objects that were visited. Of those, rendered could be read only as HTML, and locked not even so.
	searched, rendered, locked int
	refused                    []string
}

// position is where a walk goes on: at a page of a type, of which the site then had total objects.
type position struct{ page, total int }

// run returns where to go on, or "" once it has read everything.
func (w *walk) run(ctx context.Context, only, from string) (next string, err error) {
	types, at, err := typesToWalk(w.gateway.Site(), only, from)
	if err != nil {
		return "", err
	}
	w.seen, w.deadline = map[int64]bool{}, time.Now().Add(walkTime)
	for _, typ := range types {
		if w.ids != nil && len(w.seen) == len(w.ids) {
			break
		}
		at, err = w.walkType(ctx, typ, at)
		if refusal, ok := errors.AsType[*SiteError](err); ok {
			w.refused = append(w.refused, fmt.Sprintf("The type %s from its page %d on, for which the site answered %d.", typ.Name, at.page, refusal.Reply.Status))
		} else if err != nil {
			return "", err
		} else if at.page != 0 {
			return fmt.Sprintf("%s %d %d", typ.Name, at.page, at.total), nil
		}
		at = position{page: 1}
	}
	return "", nil
}

// typesToWalk puts the media last, since it has the most objects and the least text. A menu item's texts mirror another object's.
func typesToWalk(site *ceilingmap.Map, only, from string) (types []ceilingmap.PostType, at position, err error) {
	types = slices.DeleteFunc(site.PostTypes(), func(t ceilingmap.PostType) bool { return t.Name == "nav_menu_item" })
	if media := slices.IndexFunc(types, func(t ceilingmap.PostType) bool { return t.Name == attachment }); media >= 0 {
		types = slices.Concat(types[:media], types[media+1:], types[media:media+1])
	}
	if only != "" {
		typ, err := find("type", only, types, func(t ceilingmap.PostType) (string, string) { return t.Name, t.Route })
		if err != nil {
			return nil, at, err
		}
		types = []ceilingmap.PostType{typ}
	}
	if from == "" {
		return types, position{page: 1}, nil
	}
	var name string
	_, err = fmt.Sscanf(from, "%s %d %d", &name, &at.page, &at.total)
	first := slices.IndexFunc(types, func(t ceilingmap.PostType) bool { return t.Name == name })
	if err != nil || first < 0 || at.page < 1 || at.page > 1e6 || at.total < 0 || at.total > 1e8 {
		return nil, at, invalid(`"from" must be the "next_from" of an earlier answer, but it is %.60q.`, from)
	}
	return types[first:], at, nil
}

// walkType returns a page of 0 once it has read the whole type.
func (w *walk) walkType(ctx context.Context, typ ceilingmap.PostType, at position) (position, error) {
	list := get(typ.Route, "orderby", "id", "order", "asc", "per_page", digits(rowsPerPage), "include", joinIDs(w.ids), "_fields", "id")
	editable, err := permitsUser(ctx, w.gateway, inEditContext(list))
	if err != nil {
		return at, err
	}
	if editable && typ.Name != attachment {
		list = list.With(anyStatus)
	} else if visible, err := w.gateway.Permits(ctx, list.Clone()); !visible {
		return position{}, err
	}
	for at.page != 0 && w.pages < walkPages && (w.ids != nil || time.Now().Before(w.deadline)) {
		w.pages++
		next, err := w.walkPage(ctx, typ, list, editable, at)
		if err != nil || next == at {
			return at, err
		}
		at = next
	}
	return at, nil
}

// walkPage returns the page to read next, which is the same one if its rows were not taken.
func (w *walk) walkPage(ctx context.Context, typ ceilingmap.PostType, list *wprest.Call, editable bool, at position) (position, error) {
	visible := list.With(wprest.Texts("page", strconv.Itoa(at.page)))
	first := visible
	if editable {
		first = inEditContext(visible).With(wprest.Texts("_fields", storedTextFields))
	}
	reply, err := succeeded(w.gateway.Do(ctx, first))
	if siteSaid(err, http.StatusBadRequest) && at.page > 1 && strings.Contains(err.Error(), "rest_post_invalid_page_number") {
		return position{at.page - 1, at.total}, nil // So many have been deleted that the page is gone.
	} else if err != nil {
		return at, err
	} else if reply.Body.Kind() != '[' {
		return at, &SiteError{Reply: reply}
	}
	rows := slices.Collect(rawjson.Elements(reply.Body))
	total, _ := strconv.Atoi(reply.Header.Get("X-WP-Total"))
	if gone := at.total - total; gone > 0 && at.page > 1 {
		// Each deletion has moved an object back onto a page that was read.
		return position{max(1, at.page-1-(gone-1)/rowsPerPage), total}, nil
	}
	next := position{at.page + 1, total}
	pages, err := strconv.Atoi(reply.Header.Get("X-WP-TotalPages"))
	counted := err == nil
	if counted && at.page >= pages || !counted && len(rows) < rowsPerPage {
		next = position{}
	}
	if !editable {
		return next, w.walkRendered(ctx, typ, list, rows)
	}
	isWhole := counted && len(rows) >= min(rowsPerPage, total-(at.page-1)*rowsPerPage)
	if !w.take(ctx, typ, rows, true) {
		return at, nil
	} else if isWhole {
		return next, nil
	}
	// A list with context=edit leaves out what the agent may see but not edit.
	others, err := fetch(ctx, w.gateway, visible)
	if err != nil {
		return at, err
	}
	return next, w.walkRendered(ctx, typ, list, slices.Collect(rawjson.Elements(others)))
}

// walkRendered reads, as HTML, those of the rows that have not been visited.
func (w *walk) walkRendered(ctx context.Context, typ ceilingmap.PostType, list *wprest.Call, listed []jsontext.Value) error {
	var ids []int64
	for _, row := range listed {
		if !w.seen[idOf(row)] {
			ids = append(ids, idOf(row))
		}
	}
	// An excerpt is left out, since WordPress makes one from the content and its places would count twice.
	found, err := rowsByID(ctx, w.gateway, list.With(wprest.Texts("_fields", "id,status,title,content,caption")), ids)
	var rows []jsontext.Value
	for _, id := range slices.Sorted(maps.Keys(found)) {
		if rows = append(rows, found[id]); typ.Name != attachment && rawjson.String(rawjson.At(found[id], "content", "rendered")) == "" {
			w.locked++
		} else {
			w.rendered++
		}
	}
	w.take(ctx, typ, rows, false)
	return err
}

func (w *walk) take(ctx context.Context, typ ceilingmap.PostType, rows []jsontext.Value, stored bool) bool {
	rows = slices.DeleteFunc(rows, func(row jsontext.Value) bool { return w.seen[idOf(row)] })
	if !w.visit(ctx, typ, rows, stored) {
		return false
	}
	for _, row := range rows {
		w.seen[idOf(row)] = true
	}
	w.searched += len(rows)
	return true
}

// notSearched is the same whether or not the site has anything that the agent may not see.
func (w *walk) notSearched() (notes []string) {
	if w.ids == nil {
		notes = append(notes, "What you may not see, the trash, templates, widgets, classic menus, comments, terms and custom fields.")
	}
	if w.rendered > 0 {
		notes = append(notes, fmt.Sprintf("The block attributes and excerpts of %s that you may not edit.", text.Count(w.rendered, "object")))
	}
	if w.locked > 0 {
		notes = append(notes, fmt.Sprintf("The content of %s that you may not edit and are shown no text of.", text.Count(w.locked, "object")))
	}
	return append(notes, w.refused...)
}
