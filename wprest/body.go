package wprest

import (
	"mime"
	"net/http"
	"slices"
	"strings"
)

const formType = "application/x-www-form-urlencoded"

// readBody adds the body's parameters and files to the call.
func (c *Call) readBody(r *http.Request, limits Limits) error {
	if r.Body == nil || r.Body == http.NoBody || r.ContentLength == 0 {
		return nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return Refuse(ErrInvalid, "A body with Content-Encoding %.20q is not accepted. Send it uncompressed.", encoding)
	}
	contentType := strings.Join(r.Header.Values("Content-Type"), ", ")
	mediaType, typeParams, typeErr := mime.ParseMediaType(contentType)
	isMultipart := typeErr == nil && mediaType == "multipart/form-data"

	var params Params
	var err error
	switch {
	case (isMultipart || r.Header.Get("Content-Disposition") != "") && c.Reads():
		return Refuse(ErrAmbiguous, "WordPress ignores an upload or a form on %s.", c.Method)
	case isMultipart:
		params, err = c.readMultipart(r, typeParams["boundary"], limits)
	case r.Header.Get("Content-Disposition") != "":
		return c.readRawFile(r, limits)
	default:
		var body []byte
		if body, err = ReadBounded(r.Context(), r.Body, r.ContentLength, limits.Body, limits); err != nil || len(body) == 0 {
			return err
		}
		switch {
		case typeErr == nil && isJSONType(mediaType):
			params, err = readJSON(body, c.Route != "" && !c.isCore(), limits)
		case typeErr != nil || mediaType != formType:
			err = Refuse(ErrAmbiguous, "A body of type %.80q cannot be read in one sure way. Send application/json, a form, or a file with Content-Disposition.", contentType)
		case c.Reads():
			err = Refuse(ErrAmbiguous, "WordPress ignores a form on %s. Put the parameters in the query.", c.Method)
		case body[0] == '{':
			err = Refuse(ErrAmbiguous, "The body looks like JSON but is labelled as a form. Send Content-Type: application/json.")
		default:
			params, err = ReadPairs(string(body), limits)
		}
	}
	if err != nil {
		return err
	}
	c.InQuery = slices.DeleteFunc(c.InQuery, params.Has)
	return c.Params.merge(params, "the query and the body")
}

// isJSONType follows wp_is_json_media_type.
func isJSONType(mediaType string) bool {
	subtype, ok := strings.CutPrefix(mediaType, "application/")
	return ok && (subtype == "json" || subtype == "json+oembed" || strings.HasSuffix(subtype, "+json"))
}

// readJSON takes a list only if asked to, and then as PHP holds one: by index.
func readJSON(body []byte, takesList bool, limits Limits) (Params, error) {
	value, err := StrictJSON(body, limits)
	if err != nil {
		return nil, err
	}
	if takesList && value.Kind() == '[' {
		value = Entries(value).Value()
	}
	return objectParams(value, "The JSON body")
}
