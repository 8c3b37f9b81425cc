package wprest

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultValues = 100_000
	maxParams     = 10_000
)

// ReadJSON reads a request's body as one JSON value.
func ReadJSON(r *http.Request, limits Limits) (jsontext.Value, error) {
	body, err := readBounded(r.Context(), r.Body, r.ContentLength, limits.Body, limits)
	if err != nil {
		return nil, err
	}
	return strictJSON(body, limits)
}

// strictJSON refuses what parsers read in different ways, and compacts the rest.
func strictJSON(body []byte, limits Limits) (jsontext.Value, error) {
	value := jsontext.Value(bytes.TrimPrefix(body, []byte("\ufeff")))
	if err := checkSize(value, limits); err != nil {
		return nil, err
	}
	// Formatting validates, and leaves one spelling for each string.
	if err := value.Format(); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, Refuse(ErrAmbiguous, "The JSON body names a member twice: %.200s.", syntaxCause(err))
	} else if err != nil {
		return nil, Refuse(ErrInvalid, "The body is not valid JSON: %.200s.", syntaxCause(err))
	}
	return value, nil
}

func syntaxCause(err error) string { return strings.TrimPrefix(err.Error(), "jsontext: ") }

// checkSize stops at the first level or value past a limit, and leaves other faults to Format.
func checkSize(value jsontext.Value, limits Limits) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for values, most := 0, cmp.Or(limits.Values, defaultValues); decoder.StackDepth() <= limits.Depth; {
		token, _ := decoder.ReadToken()
		switch token.Kind() {
		case 0:
			return nil
		case '}', ']':
			continue
		}
		values++
		if values > most {
			return Refuse(ErrTooLarge, "The JSON body has more than %d names and values (limits.values).", most)
		}
		if decoder.StackDepth() == 0 {
			return nil
		}
		// An object counts its names as well as its values.
		if kind, length := decoder.StackIndex(1); kind == '[' && length > maxParams || length > 2*maxParams {
			return Refuse(ErrTooLarge, "The JSON body has more than %d parameters.", maxParams)
		}
	}
	return limits.tooDeep()
}

// isJSONType follows wp_is_json_media_type.
func isJSONType(mediaType string) bool {
	subtype, ok := strings.CutPrefix(mediaType, "application/")
	return ok && (subtype == "json" || subtype == "json+oembed" || strings.HasSuffix(subtype, "+json"))
}

// jsonParams takes a list only if asked to, and then as PHP holds one: by index.
func jsonParams(body []byte, takesList bool, limits Limits) (Params, error) {
	value, err := strictJSON(body, limits)
	if err != nil {
		return nil, err
	}
	if takesList && value.Kind() == '[' {
		value = entries(value).Value()
	}
	return objectParams(value, "The JSON body")
}
