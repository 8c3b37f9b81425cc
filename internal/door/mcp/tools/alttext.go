package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/wprest"
)

// libraryPages bounds a search of the media library, whose rows are small.
const libraryPages = 100

// findWithoutAltText lists the images that the agent may change. One that may change none gets all that it may see, marked.
func findWithoutAltText(ctx context.Context, gateway Gateway, list *wprest.Call, from Scanning) (any, error) {
	list = list.With(wprest.Texts("media_type", "image", "orderby", "id", "_fields", "id,alt_text"))
	details := get(mediaRoute, "_fields", "id,title,caption,source_url,post")
	mayChange, err := permitsUser(ctx, gateway, inEditContext(details))
	if err != nil {
		return nil, err
	} else if mayChange {
		details = inEditContext(details)
	}
	var report struct {
		findings
		NotYours string `json:"not_yours,omitzero"`
	}
	var images []jsontext.Value
	others := 0
	report.progress, err = from.scan(ctx, gateway, list, libraryPages, func(rows []jsontext.Value) (bool, error) {
		var ids []int64
		for _, row := range rows {
			if strings.TrimSpace(rawjson.String(rawjson.At(row, "alt_text"))) == "" {
				ids = append(ids, idOf(row))
			}
		}
		found, err := rowsByID(ctx, gateway, details, ids)
		for _, id := range ids {
			if found[id] != nil {
				images = append(images, found[id])
			}
		}
		others += len(ids) - len(found)
		return len(images) >= enoughFound, err
	})
	if err != nil {
		return nil, err
	}
	if !mayChange {
		report.NotYours = "You may change none of these images."
	} else if others > 0 {
		report.NotYours = fmt.Sprintf("Left out, because you may not change them: %s without alt text.", text.Count(others, "image"))
	}
	titles, err := titlesOfParents(ctx, gateway, images)
	for _, image := range images {
		shown := pick(image, "id,title,caption,source_url,post")
		if title := titles[rawjson.Int(shown.Get("post"))]; title != "" {
			shown = with(shown, "post_title", rawjson.Quote(title))
		}
		report.Items = append(report.Items, shown.Value())
	}
	return report, err
}

// titlesOfParents returns, by id, the titles of the posts that the files are attached to and that the agent may read.
func titlesOfParents(ctx context.Context, gateway Gateway, files []jsontext.Value) (map[int64]string, error) {
	wanted, titles := map[int64]bool{}, map[int64]string{}
	for _, file := range files {
		if id := rawjson.Int(rawjson.At(file, "post")); id != 0 {
			wanted[id] = true
		}
	}
	for _, typ := range editorialTypes(gateway.Site()) {
		if len(wanted) == 0 {
			break
		}
		list := get(typ.Route, "_fields", "id,title")
		all := list.With(anyStatus(gateway.Site(), typ))
		if permitted, err := permitsUser(ctx, gateway, all); err != nil {
			return nil, err
		} else if permitted {
			list = all
		}
		rows, err := rowsByID(ctx, gateway, list, slices.Sorted(maps.Keys(wanted)))
		if _, refused := errors.AsType[*SiteError](err); err != nil && !refused { // A plugin may keep its type to itself.
			return nil, err
		}
		for id, row := range rows {
			titles[id] = shorten(textOf(rawjson.At(row, "title")))
			delete(wanted, id)
		}
	}
	return titles, nil
}
