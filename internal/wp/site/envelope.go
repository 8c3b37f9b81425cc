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

// FromEnvelope undoes WP_REST_Server::envelope_response.
func FromEnvelope(envelope rawjson.Object) *Reply {
	reply := &Reply{Status: int(rawjson.Int(envelope.Get("status"))), Header: http.Header{}, Body: envelope.Get("body")}
	reply.JSON = reply.Body != nil
	for _, header := range rawjson.Members(envelope.Get("headers")) {
		value := string(header.Value)
		if header.Value.Kind() == '"' {
			value = rawjson.String(header.Value)
		}
		reply.Header.Set(header.Name, value)
	}
	return reply
}

// openEnvelope puts what an envelope holds in its place, if the reply is one.
func openEnvelope(reply *Reply) bool {
	fields := rawjson.Members(reply.Value())
	inner := FromEnvelope(fields)
	if len(fields) != 3 || !inner.JSON || inner.Status < http.StatusOK || inner.Status > 599 {
		return false
	}
	reply.Status, reply.Body = inner.Status, inner.Body
	if reply.Status == http.StatusNoContent {
		reply.Body, reply.JSON = nil, false
	}
	for name := range inner.Header {
		reply.Header.Set(name, echoedEnvelope.ReplaceAllString(inner.Header.Get(name), "$1"))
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
