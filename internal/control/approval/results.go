package approval

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// Result is how one call of a batch ended, or a call that was sent alone.
type Result struct {
	// Item counts from 1, and is 0 for a call that was sent alone.
	Item int `json:"item,omitzero"`
	// Outcome is Accepted, Failed or Unknown.
	Outcome Status `json:"outcome"`
	// Status is the site's, or 0 if the site did not try the call.
	Status int `json:"status,omitzero"`
	// Message is WordPress's error, and Link the address of the object that it wrote.
	Message string `json:"message,omitzero"`
	Link    string `json:"link,omitzero"`
}

// Results reads the site's reply to the call at a route. It is empty if there was none.
func (o Outcome) Results(route string) []Result {
	if o.Reply == nil {
		return nil
	}
	body := o.Reply.Value()
	var results []Result
	route = strings.ToLower(route)
	switch {
	case route == "/batch/v1":
		for response := range rawjson.Elements(rawjson.At(body, "responses")) {
			results = append(results, resultOf(int(rawjson.Int(rawjson.At(response, "status"))), rawjson.At(response, "body")))
		}
	case strings.HasSuffix(route, "/batch") && o.Reply.Status == http.StatusOK:
		results = resultsOfLists(body)
	}
	for i := range results {
		results[i].Item = i + 1
	}
	if results == nil {
		results = []Result{resultOf(o.Reply.Status, body)}
	}
	for i := range results {
		if slices.Contains(o.Unsure, results[i].Item) {
			results[i].Outcome = Unknown
		}
	}
	return results
}

// resultsOfLists reads the reply of WC_REST_Controller::batch_items, which is 200 even if every entry is an error.
func resultsOfLists(body jsontext.Value) (results []Result) {
	for _, list := range []string{"create", "update", "delete"} {
		for entry := range rawjson.Elements(rawjson.At(body, list)) {
			if failure := rawjson.At(entry, "error"); failure.Kind() == '{' {
				status := int(rawjson.Int(rawjson.At(failure, "data", "status")))
				results = append(results, resultOf(max(status, http.StatusBadRequest), failure))
			} else {
				results = append(results, resultOf(http.StatusOK, entry))
			}
		}
	}
	return results
}

func resultOf(status int, body jsontext.Value) Result {
	switch {
	case status == 0:
		return Result{Outcome: Failed, Message: "WordPress did not try it, because another call of the batch is invalid."}
	case status < http.StatusBadRequest:
		return Result{Outcome: Accepted, Status: status, Link: rawjson.String(rawjson.At(body, "link"))}
	}
	// The MCP Adapter gives an error as JSON-RPC's, or as a tool's text.
	message := cmp.Or(rawjson.String(rawjson.At(body, "message")), rawjson.String(rawjson.At(body, "error", "message")))
	for content := range rawjson.Elements(rawjson.At(body, "result", "content")) {
		message += rawjson.String(rawjson.At(content, "text"))
	}
	for _, param := range rawjson.Members(rawjson.At(body, "data", "params")) {
		message += " (" + rawjson.String(param.Value) + ")"
	}
	return Result{Outcome: Failed, Status: status, Message: message}
}

// Word says the outcome as a person reads it.
func (r Result) Word() string {
	switch r.Outcome {
	case Accepted:
		return "ran"
	case Unknown:
		return "may have run in part"
	}
	return "failed"
}
