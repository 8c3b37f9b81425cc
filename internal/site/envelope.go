package site

import (
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Once PHP has printed anything, even a byte order mark, it can send no header.
// Unless it buffers its output, every reply is then "200, text/html", without
// paging or Location. With _envelope, WordPress puts all that in the body.
const envelopePair = "&_envelope=1"

// echoedEnvelope finds that pair in a paging link, where WordPress repeats the query.
var echoedEnvelope = regexp.MustCompile(`([?&])_envelope=1&|[?&]_envelope=1\b`)

// openEnvelope undoes WP_REST_Server::envelope_response, if the reply went through it.
func openEnvelope(reply *Reply) bool {
	if !reply.JSON {
		return false
	}
	fields := rawjson.Members(reply.Body)
	status := int(rawjson.Int(fields.Get("status")))
	if len(fields) != 3 || fields.Get("body") == nil || status < http.StatusOK || status > 599 {
		return false
	}
	reply.Status, reply.Body = status, fields.Get("body")
	if status == http.StatusNoContent {
		reply.Body, reply.JSON = nil, false
	}
	for _, header := range rawjson.Members(fields.Get("headers")) {
		value := string(header.Value)
		if header.Value.Kind() == '"' {
			value = rawjson.String(header.Value)
		}
		reply.Header.Set(header.Name, echoedEnvelope.ReplaceAllString(value, "$1"))
	}
	return true
}

// statusInBody recovers the status of a reply that lost its own, as rest_convert_error_to_response chose it.
func statusInBody(body jsontext.Value) int {
	fields := rawjson.Members(body)
	if fields.Get("code") == nil || fields.Get("message") == nil || fields.Get("data") == nil {
		return http.StatusOK
	}
	if status := rawjson.Int(rawjson.At(fields.Get("data"), "status")); status >= http.StatusBadRequest && status <= 599 {
		return int(status)
	}
	return http.StatusInternalServerError
}
