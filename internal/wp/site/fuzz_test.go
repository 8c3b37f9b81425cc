package site

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/secrets"
)

func FuzzAReplyIsAFaultOrWhatItClaimsToBe(f *testing.F) {
	const limit, password = 1000, "abcdEFGHijklMNOP"
	c := &Client{Site: &Site{limits: config.Limits{Reply: limit}, secrets: secrets.New(password)}}
	f.Add(200, "application/json", "\ufeff[1] ")
	f.Add(200, "text/html", `{"code":"a","message":"b","data":{"status":404}}`)
	f.Add(200, "text/html", `{"body":{"a":1},"status":201,"headers":{"Link":"<a?_envelope=1&b>","X-WP-Total":2}}`)
	f.Add(503, "", "<b>Warning</b>: "+password)
	f.Fuzz(func(t *testing.T, status int, mediaType, body string) {
		if status > 999 {
			return // net/http reads three digits
		}
		reply, fault := c.readReply(t.Context(), &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {mediaType}}, Body: io.NopCloser(strings.NewReader(body))})
		if fault != nil {
			if reply != nil || fault.Cause == "" || strings.Contains(fault.Cause+fault.Remedy, password) {
				t.Errorf("got %+v and %+v", reply, fault)
			}
			return
		}
		if isRedirect(reply) {
			t.Error("a redirect passed")
		}
		openEnvelope(reply)
		if reply.Status < http.StatusOK || len(reply.Body) > limit || bytes.Contains(reply.Body, []byte(password)) ||
			reply.JSON && !jsontext.Value(reply.Body).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
			t.Errorf("got status %d and %q", reply.Status, reply.Body)
		}
	})
}
