package change

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// commentField follows WP_REST_Comments_Controller.
func (w *write) commentField(name string) Value {
	switch name {
	case "content":
		return w.laidOver(name, readTrimmed, known(""))
	case "post":
		return w.laidOver(name, readID, known(0))
	case "parent":
		return w.parent()
	case "subtype":
		return w.laidOver(name, readString, known("comment"))
	case "date", "date_gmt":
		return w.date(name)
	case "status":
		return w.commentStatus()
	case "author":
		if w.before == nil && w.sent(name) == nil && w.namesGuest() {
			return unknown(`it depends on what WordPress makes of the guest's name, unless the call sends "author"`)
		}
		return w.laidOver(name, readID, known(w.site.UserID))
	case "author_name", "author_email", "author_url":
		if w.sent(name) == nil && w.sent("author") != nil {
			return unknown("WordPress takes it from the author's profile")
		}
		return w.laidOver(name, map[string]reader{"author_name": readName, "author_email": readLine, "author_url": readAddress}[name], Value{})
	case "author_ip", "author_user_agent":
		// Any save puts the gateway's own in place of the commenter's.
		value := unknown("WordPress takes it from the request")
		if w.sent(name) == nil {
			return w.unasked(name, value)
		}
		return value.asked(w.sent(name))
	}
	return w.kept(name, Value{})
}

func (w *write) namesGuest() bool {
	return !w.Params.Empty("author_name") || !w.Params.Empty("author_email") || !w.Params.Empty("author_url")
}

// commentStatuses follows handle_status_param.
var commentStatuses = map[string]string{
	"approved": "approved", "approve": "approved", "1": "approved", "hold": "hold", "0": "hold", "spam": "spam", "trash": "trash",
}

func (w *write) commentStatus() Value {
	var initial Value
	if w.Approved {
		initial = known("approved")
	}
	return w.laidOver("status", func(sent jsontext.Value) Value {
		text, _ := wprest.ScalarText(sent)
		if status := commentStatuses[strings.ToLower(text)]; status != "" {
			return known(status)
		}
		return unknown("it is not sent as approved, hold, spam or trash")
	}, initial)
}

// readAddress knows the URLs that esc_url_raw leaves alone.
func readAddress(sent jsontext.Value) Value {
	text := rawjson.String(sent)
	isWhole := text == "" || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") || text[0] == '/' || text[0] == '#'
	if !isWhole || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"'<>\\^`{}[]&", r) }) {
		return unknown("WordPress rewrites it, so send a plain URL that starts with https://")
	}
	return readString(sent)
}

// termField follows WP_REST_Terms_Controller.
func (w *write) termField(name string) Value {
	switch name {
	case "name":
		return w.laidOver(name, readName, Value{})
	case "description":
		return w.laidOver(name, readString, known(""))
	case "parent":
		return w.parent()
	case "taxonomy":
		return known(w.Type)
	case "count":
		return w.kept(name, known(0))
	case "slug":
		// wp_update_term refuses a slug that is taken, and wp_insert_term makes it unique.
		return w.laidOver(name, func(sent jsontext.Value) Value {
			if slug := readSlug(sent); w.before != nil && slug.text() != "" && slug.text() != "0" && w.keepsParent() {
				return slug
			}
			return unknown("WordPress makes it unique")
		}, Value{})
	}
	return w.laidOver(name, notFollowed, Value{})
}

func notFollowed(jsontext.Value) Value {
	return unknown("the gateway does not know what WordPress makes of it")
}

// otherField is for users, settings, menu items, templates and the like.
func (w *write) otherField(name string) Value {
	read := notFollowed
	switch {
	case w.Kind == Settings:
		read = func(sent jsontext.Value) Value { return w.readSetting(name, sent) }
	case name == "roles":
		read = readRoles
	case name == "url":
		read = readAddress
	case name == "name" || name == "first_name" || name == "last_name" || name == "nickname":
		read = readName
	case name == "status" || name == "email" || name == "locale":
		read = readLine
	case isText(name):
		read = readText
	}
	return w.laidOver(name, read, Value{})
}

// readSetting goes by the stored value's type, to which rest_sanitize_value_from_schema turns the new one.
func (w *write) readSetting(name string, sent jsontext.Value) Value {
	stored := w.before.Field(name)
	switch stored.JSON.Kind() {
	case '0':
		if n, ok := integer(sent); ok && n > 0 {
			return known(n)
		}
	case 't', 'f':
		return readBool(sent)
	case '"':
		// sanitize_option escapes some of them as HTML.
		if !strings.ContainsAny(rawjson.String(sent), `&'"\`) && same(readLine(sent).JSON, sent) {
			return Value{JSON: sent}
		}
	}
	if stored.LookUp != nil {
		return stored
	}
	return notFollowed(sent)
}
