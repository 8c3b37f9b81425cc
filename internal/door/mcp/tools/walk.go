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

	"wp-agent-gateway/internal/memory/inflight"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// walkPages bounds the pages that one walk reads.
const walkPages = 100

// anyStatus lists all of a type but the trash and the editor's empty drafts. "any" alone leaves out a status that is hidden from searches.
func anyStatus(site *ceilingmap.Map, typ ceilingmap.PostType) wprest.Params {
	if typ.Name == attachment {
		return wprest.Texts("status", "inherit,private")
	}
	statuses := slices.DeleteFunc(site.Statuses(), func(status string) bool { return status == "trash" })
	return wprest.Texts("status", strings.Join(append(statuses, "any"), ","))
}

// walk reads the texts of every object that the agent may see, a page at a time. It does not use WordPress's
// search, which knows nothing of escapes or footnotes, gives some characters a meaning, and is often a plugin's.
type walk struct {
	gateway Gateway
	// ids, unless nil, are the only objects to read.
	ids []int64
	// visit is given rows as they are stored, or else as they are rendered. If it does not take them, the walk ends before their page.
	visit func(ctx context.Context, typ ceilingmap.PostType, rows []jsontext.Value, stored bool) (taken bool)
	// kept says how many bytes visit has kept in all.
	kept func() int

	pages    int
	deadline time.Time
	// held is the request's memory before the walk.
	held int64
	seen map[int64]bool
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
	w.seen, w.deadline = map[int64]bool{}, time.Now().Add(searchTime)
	w.held = inflight.From(ctx).Held()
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
	if editable {
		list = list.With(anyStatus(w.gateway.Site(), typ))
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
	ids := visible
	if editable {
		ids = inEditContext(visible)
	}
	reply, err := succeeded(w.gateway.Do(ctx, ids))
	if siteSaid(err, http.StatusBadRequest) && at.page > 1 && strings.Contains(err.Error(), "rest_post_invalid_page_number") {
		return position{at.page - 1, at.total}, nil // So many have been deleted that the page is gone.
	}
	if err != nil {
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
	isWhole := counted && len(rows) >= min(rowsPerPage, total-(at.page-1)*rowsPerPage)
	if taken, err := w.walkTexts(ctx, typ, list, w.unseen(rows), editable); !taken {
		return at, err
	} else if isWhole || !editable {
		return next, nil
	}
	// A list with context=edit leaves out what the agent may see but not edit.
	others, err := fetch(ctx, w.gateway, visible)
	if err == nil {
		_, err = w.walkTexts(ctx, typ, list, w.unseen(slices.Collect(rawjson.Elements(others))), false)
	}
	if err != nil {
		return at, err
	}
	return next, nil
}

// release gives back the memory of the texts that have been visited.
func (w *walk) release(ctx context.Context) { inflight.From(ctx).Keep(w.held + int64(w.kept())) }

func (w *walk) unseen(rows []jsontext.Value) (ids []int64) {
	for _, row := range rows {
		if !w.seen[idOf(row)] {
			ids = append(ids, idOf(row))
		}
	}
	return ids
}

// walkTexts reads the objects as they are stored, or else as HTML. It reads them in halves if they are too much for one reply, or if one makes PHP fail.
func (w *walk) walkTexts(ctx context.Context, typ ceilingmap.PostType, list *wprest.Call, ids []int64, stored bool) (taken bool, err error) {
	defer w.release(ctx)
	// A rendered excerpt is left out, since WordPress makes it from the content and its places would count twice.
	texts := list.With(wprest.Texts("_fields", "id,status,title,content,caption"))
	if stored {
		texts = inEditContext(list).With(wprest.Texts("_fields", storedTextFields))
	}
	found, err := rowsByID(ctx, w.gateway, texts, ids)
	if err == nil {
		if lacking := len(ids) - len(found); lacking > 0 {
			w.refused = append(w.refused, fmt.Sprintf("%s of the type %s, which could be listed but then not read.", text.Count(lacking, "object"), typ.Name))
		}
		return w.take(ctx, typ, found, stored), nil
	}
	// If the site still lists them, the fault lies with their texts.
	if _, err := rowsByID(ctx, w.gateway, list, ids); err != nil {
		return false, err
	}
	if len(ids) == 1 {
		w.seen[ids[0]] = true
		w.refused = append(w.refused, fmt.Sprintf("The %s %d, which the site fails to show.", typ.Name, ids[0]))
		return true, nil
	}
	if w.pages++; w.pages > 2*walkPages {
		return false, err
	}
	if taken, err = w.walkTexts(ctx, typ, list, ids[:len(ids)/2], stored); !taken {
		return false, err
	}
	return w.walkTexts(ctx, typ, list, ids[len(ids)/2:], stored)
}

func (w *walk) take(ctx context.Context, typ ceilingmap.PostType, found map[int64]jsontext.Value, stored bool) bool {
	var rows []jsontext.Value
	for _, id := range slices.Sorted(maps.Keys(found)) {
		if !w.seen[id] {
			rows = append(rows, found[id])
		}
	}
	if !w.visit(ctx, typ, rows, stored) {
		return false
	}
	for _, row := range rows {
		w.seen[idOf(row)] = true
		switch w.searched++; {
		case stored:
		case typ.Name != attachment && rawjson.String(rawjson.At(row, "content", "rendered")) == "":
			w.locked++
		default:
			w.rendered++
		}
	}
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
