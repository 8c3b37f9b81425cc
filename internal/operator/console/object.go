package console

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator/console/postview"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/names"
	"wp-agent-gateway/wprest"
)

// This file reads a preview as an object that has a title and a text. It needs only what every stored preview has.

var (
	// objectRoute matches a collection of posts, comments, files, terms or products, and perhaps one of its members.
	objectRoute = regexp.MustCompile(`^(/wp/v2/[\w-]+|/wc/v\d/products)(?:/(\d+))?(?:/autosaves)?/?$`)
	// titleFields and bodyFields hold markup. Both are in the order in which a reader meets them.
	titleFields = []string{"title", "name"}
	bodyFields  = []string{"content", "description", "short_description", "excerpt", "caption"}
)

// object is what one call makes of something on the site.
type object struct {
	// collection is its route without the id, which is 0 for a new one.
	collection string
	id         int64
	deleted    bool
	// after has each field that the preview knows. before has an entry, which may be nil, for each that changes.
	before, after map[string]jsontext.Value
	// fields names them, those that change first.
	fields []string
}

// objectOf returns nil for a call that is about anything else, such as an ability or the settings.
func objectOf(a *approval.Approval, p approval.Preview) *object {
	method, route := a.Method, a.Route
	if p.Call != "" {
		method, route, _ = strings.Cut(p.Call, " ")
	}
	parts := objectRoute.FindStringSubmatch(strings.ToLower(route))
	if parts == nil || method == http.MethodGet || len(p.Items) > 0 || parts[1] == "/wp/v2/settings" || parts[1] == "/wp/v2/users" {
		return nil
	}
	o := &object{collection: parts[1], deleted: method == http.MethodDelete, before: map[string]jsontext.Value{}, after: map[string]jsontext.Value{}}
	o.id, _ = strconv.ParseInt(parts[2], 10, 64)
	for _, change := range p.Changes {
		if _, repeated := o.before[change.Field]; repeated {
			return nil // A parameter has the name under which an upload is described.
		}
		o.before[change.Field] = change.From
		o.set(change.Field, change.To)
	}
	for _, kept := range p.Kept {
		o.set(kept.Name, kept.Value)
	}
	if p.Content != "" {
		o.set("content", rawjson.Quote(p.Content))
	}
	if o.id == 0 && o.after["author"] == nil && o.after["title"] != nil && a.ActingUserID > 0 {
		o.set("author", rawjson.Encode(a.ActingUserID))
	}
	return o
}

func (o *object) set(field string, value jsontext.Value) {
	if o.after[field] == nil {
		o.after[field], o.fields = value, append(o.fields, field)
	}
}

func (o *object) changes(field string) bool {
	_, changes := o.before[field]
	return changes
}

// markupOf reads a text as WordPress does, which takes it alone or as the member "raw".
func markupOf(value jsontext.Value) string {
	if raw := rawjson.At(value, "raw"); raw != nil {
		value = raw
	}
	return rawjson.String(value)
}

// idsIn returns nil unless the value is an id, or a list of ids or of objects that have one.
func idsIn(value jsontext.Value) (ids []int64) {
	values := []jsontext.Value{value}
	if value.Kind() == '[' {
		values = slices.Collect(rawjson.Elements(value))
	}
	for _, each := range values {
		if id := rawjson.At(each, "id"); id != nil {
			each = id
		}
		list, _ := wprest.ScalarText(each)
		for digits := range strings.SplitSeq(list, ",") {
			id, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || id <= 0 || each.Kind() == 't' {
				return nil
			}
			ids = append(ids, id)
		}
	}
	return ids
}

// image returns the id of the image that stands for the object, or 0.
func (o *object) image() int64 {
	if o.collection == "/wp/v2/media" {
		return o.id
	}
	return append(slices.Concat(idsIn(o.after["featured_media"]), idsIn(o.after["images"])), 0)[0]
}

// want adds what the object refers to.
func (o *object) want(site postview.Site, wanted *names.Wanted) {
	wanted.Refs = append(wanted.Refs, names.Ref{Field: "images", ID: o.image()})
	for _, field := range o.fields {
		for _, value := range []jsontext.Value{o.before[field], o.after[field]} {
			if !slices.Contains(bodyFields, field) {
				for _, id := range idsIn(value) {
					wanted.Refs = append(wanted.Refs, names.Ref{Route: o.collection, Field: field, ID: id})
				}
				continue
			}
			for _, image := range site.Images(markupOf(value)) {
				if image.ID > 0 {
					wanted.Refs = append(wanted.Refs, names.Ref{Field: "images", ID: image.ID})
				} else {
					wanted.Files = append(wanted.Files, image.Address)
				}
			}
		}
	}
}
