package wprest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/memory/inflight"
)

const (
	defaultValues = 100_000
	maxParams     = 10_000
	// bodyCopies is how many times over a body is held while it is read, judged, recorded and sent on.
	bodyCopies = 6
	valueCost  = 256
)

// ReadJSON reads a request's body as one JSON value.
func ReadJSON(r *http.Request, limits Limits) (jsontext.Value, error) {
	body, err := ReadBounded(r.Context(), r.Body, r.ContentLength, limits.Body, limits)
	if err != nil {
		return nil, err
	}
	return StrictJSON(body, limits)
}

// ReadBounded reads at most room bytes, and none if the declared length is past that.
// It counts them, and what parsing will make of them, in the context's [inflight.Claim].
func ReadBounded(ctx context.Context, body io.Reader, declared, room int64, limits Limits) ([]byte, error) {
	data, err := inflight.ReadAll(ctx, body, declared, room, bodyCopies)
	if errors.Is(err, inflight.ErrTooLong) {
		return nil, Refuse(ErrTooLarge, "The body is larger than %d bytes (limits.body).", limits.Body)
	} else if err != nil {
		return nil, BrokenBody(err)
	}
	return data, CountValues(ctx, data, limits)
}

// CountValues takes room for the values that a JSON text, a form or a query may hold, each of which costs far more than its text.
func CountValues[Text string | []byte](ctx context.Context, text Text, limits Limits) error {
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

// BrokenBody names the cause of a failed read.
func BrokenBody(err error) error {
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok {
		return noRoom
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return Refuse(ErrTooSlow, "The body did not arrive in time (limits.read_timeout).")
	}
	return Refuse(ErrInvalid, "The body could not be read: %.120v.", err)
}

// StrictJSON refuses what parsers read in different ways, and compacts the rest.
func StrictJSON(body []byte, limits Limits) (jsontext.Value, error) {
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
		if values++; values > most {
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
