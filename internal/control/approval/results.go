package approval

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/control/repeat"
	"wp-agent-gateway/internal/rawjson"
)

// Result is what has become of one call of a batch or a set, or of a call that was sent alone.
type Result struct {
	// Item counts from 1, and is 0 for a call that was sent alone.
	Item int `json:"item,omitzero"`
	// Object is set for a member of a set.
	Object
	Outcome Status `json:"outcome"`
	// LeftOut marks a call that was rejected by a person who accepted the others.
	LeftOut bool `json:"left_out,omitzero"`
	// Status is the site's, or 0 if the site did not try the call.
	Status int `json:"status,omitzero"`
	// Message is WordPress's error, and Link the address of the object that it wrote.
	Message string `json:"message,omitzero"`
	Link    string `json:"link,omitzero"`
	// For says whom the site's reply to a member was cut down for. It is nil if there was none.
	For *repeat.Reader `json:"-"`
}

// Results says what has become of each call of an approval. Of a single call, it has only what the site answered.
func (q *Queue) Results(ctx context.Context, a *Approval, held *Held, outcome Outcome) ([]Result, error) {
	if a.IsSet() {
		results, err := q.resultsOfSet(ctx, a, held)
		for i := range results {
			if results[i].Message == outcome.Reason {
				results[i].Message = "" // The set's own reason says it once.
			}
		}
		return results, err
	}
	results := outcome.Results(a.Route)
	kept, err := q.Kept(ctx, a, held)
	if err != nil || kept == nil {
		return results, err
	}
	if len(results) != len(held.Items) {
		// The site has not answered item by item, so what goes for the batch goes for each.
		whole := Result{Outcome: a.Status}
		if len(results) == 1 {
			whole = results[0]
		}
		results = slices.Repeat([]Result{whole}, len(held.Items))
	}
	for i := range results {
		if !slices.Contains(kept, i+1) {
			results[i] = Result{Outcome: Rejected, LeftOut: true}
		}
		results[i].Item = i + 1
	}
	return results, nil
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

// RanAsChosen reports whether the only calls of a partial approval that did not run are those that a person left out.
func RanAsChosen(status Status, results []Result) bool {
	return status == Partial && !slices.ContainsFunc(results, func(r Result) bool { return r.Outcome != Accepted && !r.LeftOut })
}

// Word says the outcome as a person reads it.
func (r Result) Word() string {
	switch {
	case r.LeftOut:
		return "left out"
	case r.Outcome == Accepted:
		return "ran"
	case r.Outcome == Unknown:
		return "may have run in part"
	}
	return string(r.Outcome)
}
