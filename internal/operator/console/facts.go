package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text"
	"wp-agent-gateway/internal/wp/names"
	"wp-agent-gateway/wprest"
)

// This file words an object's fields, other than its texts, as WordPress's editor does.

var fieldLabels = map[string]string{
	"title": "Title", "name": "Name", "content": "Text", "excerpt": "Excerpt", "description": "Description", "short_description": "Short description",
	"caption": "Caption", "status": "Status", "author": "Author", "date": "Date", "date_gmt": "Date", "categories": "Categories", "tags": "Tags",
	"parent": "Parent", "post": "On the post", "featured_media": "Featured image", "slug": "Slug", "password": "Password", "template": "Template",
	"sticky": "Sticky", "format": "Format", "comment_status": "Comments", "ping_status": "Pingbacks", "menu_order": "Order", "alt_text": "Image description",
	"author_name": "Commenter", "author_email": "Commenter's email", "author_url": "Commenter's site", "file": "File", "force": "Skips the trash",
	"regular_price": "Price", "sale_price": "Sale price", "sku": "SKU", "stock_quantity": "In stock", "images": "Images",
}

var statusWords = map[string]string{"publish": "Published", "future": "Scheduled", "draft": "Draft", "pending": "Pending review", "private": "Private"}

// usualValues are not worth a line where the call leaves them as they are.
var usualValues = map[string]string{"format": `"standard"`, "comment_status": `"open"`, "ping_status": `"open"`}

// fact is a field in words. From is "" if it had no value, or does not change.
type fact struct{ Label, From, To string }

// labelOf quotes a name that it does not know, so that no field can pass for another.
func labelOf(field string) string {
	if key, isMeta := strings.CutPrefix(field, "meta."); isMeta {
		return "Custom field " + key
	}
	return cmp.Or(fieldLabels[field], text.Quote(field))
}

// facts returns the fields that the call changes on a stored object, and the others.
func (v *viewer) facts(o *object) (changed, others []fact) {
	for _, field := range o.fields {
		value := o.after[field]
		isText := value.Kind() == '"' && (slices.Contains(titleFields, field) || slices.Contains(bodyFields, field))
		f := fact{Label: labelOf(field)}
		if field == "status" && o.id == 0 {
			f.Label = "Will be"
		}
		switch {
		case isText:
		case o.changes(field) && o.id != 0:
			f.From, f.To = v.inWords(o, field, o.before[field]), cmp.Or(v.inWords(o, field, value), "none")
			changed = append(changed, f)
		case field == "featured_media" && v.picture(o.image()) != nil:
		case o.changes(field) || string(value) != usualValues[field] && (field != "date_gmt" || o.after["date"] == nil):
			if f.To = v.inWords(o, field, value); f.To != "" {
				others = append(others, f)
			}
		}
	}
	return changed, others
}

// inWords returns "" for an empty value.
func (v *viewer) inWords(o *object, field string, value jsontext.Value) string {
	said := rawjson.String(value)
	switch raw := string(value); {
	case raw == "" || raw == `""` || raw == "[]" || raw == "null" || raw == "0" && (field == "parent" || field == "featured_media"):
		return ""
	case raw == "true":
		return "yes"
	case raw == "false":
		return "no"
	case field == "status" && statusWords[said] != "":
		return statusWords[said]
	case field == "date" || field == "date_gmt":
		if t, ok := v.dateOf(field, said); ok {
			return t.Format("Monday, January 2, 2006 at 15:04 ") + zoneName(t)
		}
	}
	if named := v.namesIn(o, field, value); named != "" {
		return named
	}
	_, shown := texts(approval.Change{To: value})
	return shown
}

// dateOf follows rest_get_date_with_gmt: a date without an offset is in the site's zone, unless its field says GMT.
func (v *viewer) dateOf(field, date string) (time.Time, bool) {
	zone := v.zone
	if field == "date_gmt" {
		zone = time.UTC
	}
	t, err := time.Parse(time.RFC3339, date)
	if err != nil {
		t, err = time.ParseInLocation(wprest.DateLayout, date, zone)
	}
	return t.In(v.zone), err == nil
}

// namesIn returns "" unless the value is only ids, of which one at least has a name.
func (v *viewer) namesIn(o *object, field string, value jsontext.Value) string {
	var all []string
	found := false
	for _, id := range idsIn(value) {
		name, known := v.found.Names[names.Ref{Route: o.collection, Field: field, ID: id}]
		all, found = append(all, cmp.Or(name, fmt.Sprintf("number %d", id))), found || known
	}
	if !found || field == "images" { // A product's images come with addresses and descriptions.
		return ""
	}
	return strings.Join(all, ", ")
}
