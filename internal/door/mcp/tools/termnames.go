package tools

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/pipeline"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/lazy"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/wprest"
)

// This file turns the names of terms in a post's write into ids.

const (
	// mostTermNames bounds the names in one call, each of which takes a look-up.
	mostTermNames = 50
	// longestTermName is the size of WordPress's column, in characters.
	longestTermName = 200
	// nameOrID is the title of a termRef's schema. That says string, since strict clients take one type, but a number is taken too.
	nameOrID = "name or id"
)

// A termRef is a term's id as a number, or a text that names it.
type termRef jsontext.Value

func (r termRef) MarshalJSON() ([]byte, error) { return r, nil }

func (r *termRef) UnmarshalJSON(value []byte) error {
	*r = slices.Clone(value)
	return nil
}

// missingTerm is a name that no term has.
type missingTerm struct {
	taxonomy ceilingmap.Taxonomy
	name     string
}

// termFinder resolves the names of one call.
type termFinder struct {
	gateway Gateway
	names   int
	missing []missingTerm
}

// resolveTerms leaves only ids among a write's terms. It returns the terms that it has created.
func resolveTerms(ctx context.Context, gateway Gateway, typ ceilingmap.PostType, call *wprest.Call, edits []passage.Edit) (created []jsontext.Value, err error) {
	finder, lists := termFinder{gateway: gateway}, map[string][]int64{}
	for _, taxonomy := range taxonomiesOf(gateway.Site(), typ) {
		for ref := range rawjson.Elements(call.Params[taxonomy.Param]) {
			id, err := finder.find(ctx, taxonomy, ref)
			if err != nil {
				return nil, err
			}
			lists[taxonomy.Param] = append(lists[taxonomy.Param], id)
		}
	}
	setTerms(call, lists, nil)
	if finder.missing == nil {
		return nil, nil
	}
	var creations []*wprest.Call
	for _, term := range finder.missing {
		creations = append(creations, post(term.taxonomy.Route, TermFields{Name: term.name}))
	}
	replies, err := gateway.Prepare(ctx, creations, call, edits)
	made := map[int64]int64{}
	for i, reply := range replies {
		if reply.Status < http.StatusMultipleChoices {
			made[pipeline.StandIn(i)] = rawjson.Int(rawjson.At(reply.Body, "id"))
			created = append(created, with(pick(reply.Body, "id,taxonomy"), "name", rawjson.Quote(plainName(rawjson.String(rawjson.At(reply.Body, "name"))))).Value())
		} else {
			// WordPress takes the name for that of a term that it has, or someone has just created it.
			made[pipeline.StandIn(i)] = rawjson.Int(rawjson.At(reply.Body, "data", "term_id"))
		}
	}
	if err != nil {
		return nil, &NotedError{Err: err, Note: finder.noteOnFailure(created)}
	}
	setTerms(call, lists, made)
	return created, nil
}

// setTerms puts the lists in the call, with each id once, and with the ids that were made in place of their stand-ins.
func setTerms(call *wprest.Call, lists map[string][]int64, made map[int64]int64) {
	for param, list := range lists {
		var ids []int64
		seen := map[int64]bool{}
		for _, id := range list {
			if id = cmp.Or(made[id], id); !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
		call.Params[param] = rawjson.Encode(ids)
	}
}

// noteOnFailure says where things stand when the missing terms have not all been created.
func (f *termFinder) noteOnFailure(created []jsontext.Value) string {
	var names []string
	for _, term := range f.missing {
		names = append(names, fmt.Sprintf("%q (%s)", term.name, term.taxonomy.Name))
	}
	note := "The post itself was neither saved nor held. It names terms that did not exist: " + strings.Join(names, ", ") + ". "
	if created != nil {
		return note + noteOnCreated(created)
	}
	return note + "None was created. term-list shows those that exist."
}

func noteOnCreated(created []jsontext.Value) string {
	return fmt.Sprintf("These terms were created beforehand, and stay: %s.", rawjson.Array(created))
}

var (
	termID = lazy.Regexp(`^[1-9]\d{0,14}$`)
	year   = lazy.Regexp(`^(19|20)\d\d$`)
	// tagStart is where sanitize_text_field would cut a name.
	tagStart = lazy.Regexp(`<[^\s<>][^<>]*>`)
)

// find returns the id of a term, or the stand-in of a missing one.
func (f *termFinder) find(ctx context.Context, taxonomy ceilingmap.Taxonomy, ref jsontext.Value) (int64, error) {
	if ref.Kind() != '"' {
		return rawjson.Int(ref), nil
	}
	text := rawjson.String(ref)
	if id, ok := strings.CutPrefix(text, "id:"); ok && termID().MatchString(id) {
		return strconv.ParseInt(id, 10, 64)
	}
	text, isName := strings.CutPrefix(text, "name:")
	name := plainName(text)
	switch f.names++; {
	case name == "" || utf8.RuneCountInString(name) > longestTermName || tagStart().MatchString(name):
		return 0, invalid("%.60q in %q is no name for a term: that has 1 to %d characters, and no HTML.", text, taxonomy.Param, longestTermName)
	case f.names > mostTermNames:
		return 0, invalid("One call takes at most %d terms by name. Give the others as id:12, from term-list.", mostTermNames)
	}
	id, err := termNamed(ctx, f.gateway, taxonomy, name)
	if err == nil && !isName && termID().MatchString(name) {
		id, err = f.findByDigits(ctx, taxonomy, name, id)
	}
	if err != nil || id != 0 {
		return id, err
	}
	at := slices.IndexFunc(f.missing, func(m missingTerm) bool { return m.taxonomy == taxonomy && strings.EqualFold(m.name, name) })
	if at < 0 {
		at, f.missing = len(f.missing), append(f.missing, missingTerm{taxonomy, name})
	}
	return pipeline.StandIn(at), nil
}

// findByDigits takes a text of digits for an id if a term has that id, since a client that follows the schema sends ids so.
// named is the term that has the digits as its name, or 0.
func (f *termFinder) findByDigits(ctx context.Context, taxonomy ceilingmap.Taxonomy, text string, named int64) (int64, error) {
	rows, err := fetch(ctx, f.gateway, get(taxonomy.Route, "_fields", "id,name", "include", text))
	for row := range rawjson.Elements(rows) {
		id := rawjson.Int(rawjson.At(row, "id"))
		if id != named && (named != 0 || year().MatchString(text)) {
			return 0, invalid(`%q in %q may be a name, or the id of %q. Write "name:%[1]s" or "id:%[1]s".`, text, taxonomy.Param, plainName(rawjson.String(rawjson.At(row, "name"))))
		}
		return id, nil
	}
	return named, err
}

// plainName undoes what WordPress does to a name that it stores.
func plainName(name string) string {
	return strings.Join(strings.Fields(entity().ReplaceAllStringFunc(name, html.UnescapeString)), " ")
}

var (
	// entity needs its semicolon, so that "Q&notes" stays as it is.
	entity = lazy.Regexp(`&#?\w+;`)
	// asStored is _wp_specialchars.
	asStored = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// slugLike matches a name that loses nothing in its slug. "C++" would pass for "C".
	slugLike = lazy.Regexp(`^[\pL\pM\pN _-]+$`)
)

// termNamed returns the id of the term with that name, or else with that slug, or else 0.
func termNamed(ctx context.Context, gateway Gateway, taxonomy ceilingmap.Taxonomy, name string) (int64, error) {
	const mostPages = 20
	list := get(taxonomy.Route, "_fields", "id,name,slug,parent", "orderby", "id", "per_page", digits(rowsPerPage))
	hasName := func(row jsontext.Value) bool {
		return strings.EqualFold(plainName(rawjson.String(rawjson.At(row, "name"))), name)
	}
	var matches []jsontext.Value
	for page := int64(1); ; page++ {
		body, err := fetch(ctx, gateway, list.With(wprest.Texts("search", asStored.Replace(name), "page", digits(page))))
		if err != nil {
			return 0, err
		}
		rows := slices.Collect(rawjson.Elements(body))
		isLast := len(rows) < rowsPerPage
		if matches = append(matches, slices.DeleteFunc(rows, func(row jsontext.Value) bool { return !hasName(row) })...); isLast {
			break
		} else if page == mostPages {
			return 0, invalid("Too many of the %s have %q in their name to find that one. Give it as id:12, from term-list.", taxonomy.Param, name)
		}
	}
	if len(matches) == 0 {
		// WordPress makes a slug of the name. That also finds a name that an importer has stored with other entities.
		body, err := fetch(ctx, gateway, list.With(wprest.Params{"slug": rawjson.Encode([]string{name})}))
		if err != nil {
			return 0, err
		}
		for row := range rawjson.Elements(body) {
			if hasName(row) || slugLike().MatchString(name) || strings.EqualFold(rawjson.String(rawjson.At(row, "slug")), name) {
				matches = append(matches, row)
			}
		}
	}
	switch len(matches) {
	case 0:
		return 0, nil
	case 1:
		return rawjson.Int(rawjson.At(matches[0], "id")), nil
	}
	return 0, invalid("Several of the %s are named %q: %.2000s. Give the one that you mean as id:%s.", taxonomy.Param, name, rawjson.Array(matches), rawjson.At(matches[0], "id"))
}
