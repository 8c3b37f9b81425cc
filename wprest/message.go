package wprest

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// ReadJSON reads a request's body as one JSON value, as strictly as Read reads a call's.
func ReadJSON(r *http.Request, limits Limits) (jsontext.Value, error) {
	body, err := readBounded(r.Body, r.ContentLength, limits.Body, limits)
	if err != nil {
		return nil, err
	}
	return strictJSON(body, limits)
}
