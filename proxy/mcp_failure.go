package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/door/mcp"
	"wp-agent-gateway/internal/rawjson"
)

// failure is the refusal for a caller that sees no HTTP status or header, and perhaps only the text.
func (r *refusal) failure(x *exchange) *mcp.Failure {
	if r.siteError != nil {
		return siteFailure(r.status, r.siteError)
	}
	f := &mcp.Failure{Code: mcp.CodeRefused, Text: r.toolText(), Detail: r.reply(x).Body}
	switch {
	case r.reason == enforce.NotFound && x.call == nil && x.via == nil:
		f.Code = mcp.CodeUnknownTool
	case x.method == http.MethodPost && x.call == nil && r.status == http.StatusBadRequest:
		f.Code = mcp.CodeUnreadable
	case r.reason == enforce.TooLarge:
		f.Code = mcp.CodeInvalid
	}
	return f
}

func (r *refusal) toolText() string {
	switch {
	case r.reason == enforce.ApprovalRequired && r.approval != nil:
		return fmt.Sprintf("%s It is held as approval %s until %s, and runs by itself if a person accepts it. Nothing has been changed yet. "+
			"There is no need to retry: for the outcome, ask %s, or the tool approval-status if you have it. The same call again is not held twice.",
			r.message, r.approval.ID, r.approval.ExpiresAt.UTC().Format(time.RFC3339), r.approval.URL)
	case r.asksToWait():
		return fmt.Sprintf("%s Nothing was changed. Do not try again for %s.", r.message, r.wait())
	}
	return r.text()
}

// siteFailure passes on an error of WordPress's own.
func siteFailure(status int, body jsontext.Value) *mcp.Failure {
	return siteFailureAfter(status, body, false, false)
}

// siteFailureAfter is siteFailure for a call that may have written before it failed, or is known not to have.
func siteFailureAfter(status int, body jsontext.Value, mayHaveWritten, wroteNothing bool) *mcp.Failure {
	text := fmt.Sprintf("WordPress answered with status %d (%s): %s", status, rawjson.String(rawjson.At(body, "code")), rawjson.String(rawjson.At(body, "message")))
	for _, param := range rawjson.Members(rawjson.At(body, "data", "params")) {
		text += " " + rawjson.String(param.Value)
	}
	switch final := status < http.StatusInternalServerError && status != http.StatusTooManyRequests; {
	case final && mayHaveWritten:
		text += " Sending the same call again will not help. Part of it may have been saved: check the site before sending another."
	case final:
		text += " Sending the same call again will not help."
	case strings.Contains(text, adviceUnknown):
	case mayHaveWritten:
		text += " " + adviceUnknown
	case wroteNothing:
		text += " Nothing was changed. Sending the same call again will not help while that is so."
	default:
		text += " Trying again later may help."
	}
	return &mcp.Failure{Code: mcp.CodeRefused, Text: text, Detail: body}
}
