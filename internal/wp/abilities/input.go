package abilities

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/schema"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
	"wp-agent-gateway/wprest/routing"
)

// maxNamed is how many fields a message names.
const maxNamed = 5

// RestoresTypes reports whether the site turns the texts of a query back into the types of an ability's
// schema. That came with WordPress 7.1, as did the parameter namespace of the list of abilities.
func RestoresTypes(index *routing.Index) bool {
	list := index.Find(http.MethodGet, ceilingmap.AbilitiesRoute)
	return list != nil && slices.Contains(list.Args(), "namespace")
}

// InputInQuery prepares the input of an ability that runs by GET or DELETE, which WordPress takes
// from the query alone. A value that is not a string can travel there only where the schema gives its
// text that meaning. The error for one that cannot is a [*schema.Fault].
//
// A site that restores no types hands the ability the text. PHP works with a number's text or fails, so such
// fields are sent, and returned for [ExplainFailure]. A boolean is not sent: "1" === true is false without a sign.
func InputInQuery(call *wprest.Call, schemas *schema.Cache, inputSchema jsontext.Value, restoresTypes bool) (leftAsText []string, err error) {
	input := call.Params["input"]
	if input == nil || input.Kind() == 'n' {
		delete(call.Params, "input")
		return nil, nil
	}
	texts := schema.AsTexts(input)
	if err := wprest.FitsQuery("input", texts); errors.Is(err, wprest.ErrTooLarge) {
		return nil, err
	} else if err != nil {
		return nil, unspellable("input", texts)
	}
	for _, field := range schemas.TypedFields(inputSchema, input) {
		isBoolean := field.Value.Kind() == 't' || field.Value.Kind() == 'f'
		switch {
		case !field.Restored:
			return nil, &schema.Fault{Path: field.Path, Problem: "A query has only text, and the schema would not give this field its type back. " + fixFor(field.Value)}
		case restoresTypes:
		case isBoolean:
			return nil, &schema.Fault{Path: field.Path, Problem: "Before WordPress 7.1 the ability would get text, and might misread it. " +
				fixFor(field.Value) + " Or the site's owner can update WordPress."}
		default:
			leftAsText = append(leftAsText, field.Path)
		}
	}
	call.Params["input"] = texts
	return leftAsText, nil
}

func fixFor(value jsontext.Value) string {
	switch value.Kind() {
	case '0':
		return "Send the number in quotes."
	case 't', 'f':
		return `Leave it out, or send the text "1" or "0" if the ability takes that.`
	}
	return "Leave it out, since it is empty."
}

// unspellable finds the innermost part of a value that no query can hold.
func unspellable(path string, value jsontext.Value) *schema.Fault {
	if value.Kind() == 'n' {
		return &schema.Fault{Path: path, Problem: "A query has no null. Leave it out."}
	}
	for path, field := range schema.Fields(path, value) {
		if wprest.FitsQuery("input", field) != nil {
			return unspellable(path, field)
		}
	}
	return &schema.Fault{Path: path, Problem: "It nests too deeply, or has a key that PHP would read as another: an empty one, one with brackets, or those of a list. Use other keys."}
}

// ExplainFailure adds to an ability's error the likely cause that the site does not know of.
// A refusal of the user is not such an error.
func ExplainFailure(reply *site.Reply, leftAsText []string) {
	if len(leftAsText) == 0 || !reply.JSON || reply.Status < http.StatusBadRequest ||
		reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden {
		return
	}
	fields := rawjson.Members(reply.Body)
	if message := rawjson.String(fields.Get("message")); message != "" {
		fields.Replace("message", rawjson.Quote(fmt.Sprintf(
			"%s Before WordPress 7.1 an ability gets text for a number or an empty value, as it did at %s. If that is the cause, the site's owner can update WordPress.",
			message, strings.Join(leftAsText[:min(len(leftAsText), maxNamed)], ", "))))
		reply.Body = fields.Value()
	}
}
