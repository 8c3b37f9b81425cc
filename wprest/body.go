package wprest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

const (
	formType      = "application/x-www-form-urlencoded"
	defaultValues = 100_000
	maxParams     = 10_000
)

// readBody adds the body's parameters and files to the call.
func (c *Call) readBody(r *http.Request, limits Limits) error {
	if r.Body == nil || r.Body == http.NoBody || r.ContentLength == 0 {
		return nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return refuse(ErrInvalid, "A body with Content-Encoding %.20q is not accepted. Send it uncompressed.", encoding)
	}
	contentType := strings.Join(r.Header.Values("Content-Type"), ", ")
	mediaType, typeParams, typeErr := mime.ParseMediaType(contentType)
	isMultipart := typeErr == nil && mediaType == "multipart/form-data"

	var params Params
	var err error
	switch {
	case (isMultipart || r.Header.Get("Content-Disposition") != "") && c.Reads():
		return refuse(ErrAmbiguous, "WordPress ignores an upload or a form on %s.", c.Method)
	case isMultipart:
		params, err = c.readMultipart(r, typeParams["boundary"], limits)
	case r.Header.Get("Content-Disposition") != "":
		return c.readRawFile(r, limits)
	default:
		var body []byte
		if body, err = readBounded(r.Body, r.ContentLength, limits.Body, limits); err != nil || len(body) == 0 {
			return err
		}
		switch {
		case typeErr == nil && isJSONType(mediaType):
			params, err = readJSON(body, c.Route != "" && !c.isCore(), limits)
		case typeErr != nil || mediaType != formType:
			err = refuse(ErrAmbiguous, "A body of type %.80q cannot be read in one sure way. Send application/json, a form, or a file with Content-Disposition.", contentType)
		case c.Reads():
			err = refuse(ErrAmbiguous, "WordPress ignores a form on %s. Put the parameters in the query.", c.Method)
		case body[0] == '{':
			err = refuse(ErrAmbiguous, "The body looks like JSON but is labelled as a form. Send Content-Type: application/json.")
		default:
			params, err = readPairs(string(body), limits)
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

// readBounded reads at most room bytes, and none if the declared length is past that.
func readBounded(body io.Reader, declared, room int64, limits Limits) ([]byte, error) {
	if declared <= room {
		data, err := io.ReadAll(io.LimitReader(body, room+1))
		if err != nil {
			return nil, brokenBody(err)
		}
		if int64(len(data)) <= room {
			return data, nil
		}
	}
	return nil, refuse(ErrTooLarge, "The body is larger than %d bytes (limits.body).", limits.Body)
}

func brokenBody(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(ErrTooSlow, "The body did not arrive in time (limits.read_timeout).")
	}
	return refuse(ErrInvalid, "The body could not be read: %.120v.", err)
}

func strictJSON(body []byte, limits Limits) (jsontext.Value, error) {
	value := jsontext.Value(bytes.TrimPrefix(body, []byte("\ufeff")))
	if err := checkSize(value, limits); err != nil {
		return nil, err
	}
	// Formatting validates, and leaves one spelling for each string.
	if err := value.Format(); errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, refuse(ErrAmbiguous, "The JSON body names a member twice: %.200s.", syntaxCause(err))
	} else if err != nil {
		return nil, refuse(ErrInvalid, "The body is not valid JSON: %.200s.", syntaxCause(err))
	}
	return value, nil
}

// readJSON takes a list only if asked to, and then as PHP holds one: by index.
func readJSON(body []byte, takesList bool, limits Limits) (Params, error) {
	value, err := strictJSON(body, limits)
	if err != nil {
		return nil, err
	}
	if takesList && value.Kind() == '[' {
		value = entries(value).Value()
	}
	return objectParams(value, "The JSON body")
}

func syntaxCause(err error) string { return strings.TrimPrefix(err.Error(), "jsontext: ") }

func objectParams(value jsontext.Value, what string) (Params, error) {
	// PHP clients write [] for no parameters.
	if text := string(value); value.Kind() != '{' && text != "[]" && text != "null" && text != "" {
		return nil, refuse(ErrInvalid, "%s must be an object of parameters.", what)
	}
	params := Params{}
	for _, member := range rawjson.Members(value) {
		params[member.Name] = member.Value
	}
	return params, nil
}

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
		if values++; values > most {
			return refuse(ErrTooLarge, "The JSON body has more than %d names and values (limits.values).", most)
		}
		if decoder.StackDepth() == 0 {
			return nil
		}
		// An object counts its names as well as its values.
		if kind, length := decoder.StackIndex(1); kind == '[' && length > maxParams || length > 2*maxParams {
			return refuse(ErrTooLarge, "The JSON body has more than %d parameters.", maxParams)
		}
	}
	return limits.tooDeep()
}
