package wprest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"

	"wp-agent-gateway/internal/memory/inflight"
)

const (
	formType = "application/x-www-form-urlencoded"
	// bodyCopies is how many times over a body is held while it is read, judged, recorded and sent on.
	bodyCopies = 6
	// valueCost is the bytes of memory that one parsed value is taken to need.
	valueCost = 256
)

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
		body, err = readBounded(r.Context(), r.Body, r.ContentLength, limits.Body, limits)
		if err != nil || len(body) == 0 {
			return err
		}
		switch {
		case typeErr == nil && isJSONType(mediaType):
			params, err = jsonParams(body, c.Route != "" && !c.isCore(), limits)
			c.EmptyJSON = len(params) == 0 && !c.Reads()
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

// readBounded reads at most room bytes, and none if the declared length is past that.
// It counts them, and what parsing will make of them, in the context's [inflight.Claim].
func readBounded(ctx context.Context, body io.Reader, declared, room int64, limits Limits) ([]byte, error) {
	data, err := inflight.ReadAll(ctx, body, declared, room, bodyCopies)
	if errors.Is(err, inflight.ErrTooLong) {
		return nil, Refuse(ErrTooLarge, "The body is larger than %d bytes (limits.body).", limits.Body)
	} else if err != nil {
		return nil, brokenBody(err)
	}
	return data, countValues(ctx, data, limits)
}

// countValues takes room for the values that a JSON text, a form or a query may hold, each of which costs far more than its text.
func countValues[Text string | []byte](ctx context.Context, text Text, limits Limits) error {
	values := 0
	for i := range len(text) {
		switch text[i] {
		case ',', '[', '{', '&', '%':
			values++
		}
	}
	if values == 0 {
		return nil
	}
	return inflight.From(ctx).Take(ctx, valueCost*int64(min(values, cmp.Or(limits.Values, defaultValues))))
}

// brokenBody names the cause of a failed read.
func brokenBody(err error) error {
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok {
		return noRoom
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Refuse(ErrTooSlow, "The body did not arrive in time (limits.read_timeout).")
	}
	return Refuse(ErrInvalid, "The body could not be read: %.120v.", err)
}
