// Package names looks up what the ids in a held call stand for: users, terms, posts and images.
//
// It reads as one user, so it finds only what WordPress shows that user. What it cannot find is left out.
package names

import (
	"cmp"
	"context"
	"html"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

const (
	// maxRequests bounds what one page costs the site.
	maxRequests = 24
	perRequest  = 100

	users    = "/wp/v2/users"
	media    = "/wp/v2/media"
	comments = "/wp/v2/comments"
	// anyPost stands for the post of a comment or a file, whose type the call does not tell.
	anyPost = "post"
)

// Ref is an id in a field of an object of the collection at Route.
type Ref struct {
	Route, Field string
	ID           int64
}

// Wanted is what to look up. Files has the addresses of images whose id is not known.
type Wanted struct {
	Refs  []Ref
	Files []string
}

// File is one size of an image in the media library.
type File struct {
	Address       string
	Width, Height int
}

// Found is what the site has told.
type Found struct {
	Names map[Ref]string
	// Images has the sizes of each image by its id, narrowest first.
	Images map[int64][]File
}

type lookup struct {
	client   *site.Client
	requests int
	images   map[int64][]File
}

// Look stops at the site's first failure, and returns what it has found until then.
func Look(ctx context.Context, client *site.Client, rules *ceilingmap.Map, wanted Wanted) Found {
	routes, ids := map[Ref]string{}, map[string][]int64{}
	for _, ref := range wanted.Refs {
		key := Ref{Route: ref.Route, Field: ref.Field}
		if _, known := routes[key]; !known {
			routes[key] = routeOf(rules, ref)
		}
		if route := routes[key]; route != "" && ref.ID > 0 {
			ids[route] = append(ids[route], ref.ID)
		}
	}
	l, named := &lookup{client: client, images: map[int64][]File{}}, map[string]map[int64]string{}
	for _, route := range slices.Sorted(maps.Keys(ids)) {
		named[route] = l.names(ctx, rules, route, slices.Compact(slices.Sorted(slices.Values(ids[route]))))
	}
	l.searchFiles(ctx, wanted.Files)
	found := Found{Names: map[Ref]string{}, Images: l.images}
	for _, ref := range wanted.Refs {
		if name, known := named[routes[Ref{Route: ref.Route, Field: ref.Field}]][ref.ID]; known {
			found.Names[ref] = name
		}
	}
	return found
}

// routeOf returns where a field's ids are listed, or "". It is always one of the site's own collections, whatever the field's name.
func routeOf(rules *ceilingmap.Map, ref Ref) string {
	field := ref.Field
	switch {
	case field == "author":
		return users
	case field == "featured_media" || field == "images":
		return media
	case field == "post":
		return anyPost
	case strings.HasPrefix(ref.Route, "/wc/"):
		field = map[string]string{"categories": "product_cat", "tags": "product_tag", "brands": "product_brand"}[field]
	case field == "parent" && (ref.Route == comments || isPostType(rules, ref.Route)):
		return ref.Route
	}
	for _, taxonomy := range rules.Taxonomies() {
		if taxonomy.Param == field || field == "parent" && taxonomy.Route == ref.Route {
			return taxonomy.Route
		}
	}
	return ""
}

func isPostType(rules *ceilingmap.Map, route string) bool {
	return slices.ContainsFunc(rules.PostTypes(), func(t ceilingmap.PostType) bool { return t.Route == route })
}

func (l *lookup) names(ctx context.Context, rules *ceilingmap.Map, route string, ids []int64) map[int64]string {
	named := map[int64]string{}
	list := func(route string, pairs ...string) {
		missing := slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return named[id] != "" })
		for some := range slices.Chunk(missing, perRequest) {
			for row := range rawjson.Elements(l.ask(ctx, route, append(pairs, "include", join(some), "per_page", strconv.Itoa(perRequest))...)) {
				named[rawjson.Int(rawjson.At(row, "id"))] = l.read(row)
			}
		}
	}
	switch {
	case route == users:
		list(users)
		list(users, "who", "authors") // This adds those who have published nothing yet.
	case route == anyPost:
		list("/wp/v2/posts")
		list("/wp/v2/pages")
		list("/wp/v2/posts", "status", "any")
	case isPostType(rules, route):
		list(route)
		list(route, "status", "any")
	default:
		list(route)
	}
	return named
}

func join(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, ",")
}

// sizeSuffix is what WordPress adds to a file's name for a size of it.
var sizeSuffix = regexp.MustCompile(`(?:-\d+x\d+|-scaled)?\.\w+$`)

func (l *lookup) searchFiles(ctx context.Context, addresses []string) {
	for _, address := range slices.Compact(slices.Sorted(slices.Values(addresses))) {
		if stem := sizeSuffix.ReplaceAllString(path.Base(address), ""); stem != "" && len(stem) < 200 {
			for row := range rawjson.Elements(l.ask(ctx, media, "search", stem, "media_type", "image")) {
				l.read(row)
			}
		}
	}
}

func (l *lookup) ask(ctx context.Context, route string, pairs ...string) jsontext.Value {
	if l.requests++; l.requests > maxRequests {
		return nil
	}
	reply, err := l.client.Ask(ctx, wprest.Get(route, append(pairs, "_fields", "id,name,title,author_name,source_url,mime_type,media_details")...))
	if err != nil {
		l.requests = maxRequests
		return nil
	}
	if reply.Status != http.StatusOK {
		return nil
	}
	return reply.Body
}

// read returns a row's name, and keeps its files if it is an image.
func (l *lookup) read(row jsontext.Value) string {
	text := func(names ...string) string { return rawjson.String(rawjson.At(row, names...)) }
	if details := rawjson.At(row, "media_details"); strings.HasPrefix(text("mime_type"), "image/") {
		files := []File{fileOf(text("source_url"), details)}
		for _, size := range rawjson.Members(rawjson.At(details, "sizes")) {
			files = append(files, fileOf(rawjson.String(rawjson.At(size.Value, "source_url")), size.Value))
		}
		slices.SortStableFunc(files, func(a, b File) int { return a.Width - b.Width })
		l.images[rawjson.Int(rawjson.At(row, "id"))] = files
	}
	return html.UnescapeString(cmp.Or(text("name"), text("title", "rendered"), text("author_name"), "(no title)"))
}

// fileOf guesses the size of an image that the site has not measured.
func fileOf(address string, details jsontext.Value) File {
	return File{address, int(cmp.Or(rawjson.Int(rawjson.At(details, "width")), 640)), int(cmp.Or(rawjson.Int(rawjson.At(details, "height")), 480))}
}
