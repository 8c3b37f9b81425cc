package pipeline

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

// This file says how much of a call a refusal and the audit log show.

// parameters returns an item's parameters, or an ability's input, redacted and bounded for a refusal.
// It goes by the call alone, so that it tells an agent nothing of a stored post.
func (f *findings) parameters(it item) (shown jsontext.Value, changed bool) {
	params, sensitive := f.sensitiveParameters(it)
	return audit.Redact(params, sensitive, f.caller.Config().Audit.ParameterSize)
}

// loggedParameters is parameters for the audit log, which must not keep the body of a password-protected post.
func (f *findings) loggedParameters(it item, protected bool) jsontext.Value {
	redact := audit.Redact
	if protected {
		redact = audit.RedactProtected
	}
	params, sensitive := f.sensitiveParameters(it)
	shown, _ := redact(params, sensitive, f.caller.Config().Audit.ParameterSize)
	return shown
}

// withholdMarkup replaces a decision's words where they may quote a password-protected post.
func withholdMarkup(record *audit.Record) {
	if strings.Contains(record.Detail, "unfiltered_html") {
		record.Detail = `The call needs the "unfiltered_html" capability. Its markup is not quoted, because the post may have a password.`
	}
}

func (f *findings) sensitiveParameters(it item) (params wprest.Params, sensitive []audit.Path) {
	params = it.call.Params
	if len(it.call.Files) > 0 {
		params = it.call.With(wprest.Params{"_files": rawjson.Encode(it.call.Files)}).Params
	}
	switch r := it.requirement; {
	case r != nil && r.Tool == nil:
		return params, nil
	case r == nil || r.Tool.Unknown || f.view.hidesAbility:
		// Without its schema, any part of an ability's input may be a secret.
		return params, []audit.Path{{"input"}}
	default:
		return approval.ToolInput(params, r.Tool.InputSchema, r.Tool.SensitiveParameters)
	}
}

var namesAnObject = regexp.MustCompile(`/\d+(/|$)`)

// protectedItems says of each item whether it may write to a post that has a password, or is given one.
// A stored post counts unless the gateway has seen that it has none.
func (f *findings) protectedItems(items []item) []bool {
	protected := make([]bool, len(items))
	for i, it := range items {
		switch {
		case audit.SendsPassword(it.call.Params):
			protected[i] = true
		case it.call.Reads():
		case it.requirement == nil:
			protected[i] = namesAnObject.MatchString(it.call.Route)
		case it.object.Kind == ceilingmap.Post && !it.object.Creates:
			stored := f.view.objects.found[it.object.Route]
			protected[i] = stored == nil || stored.Text("password") != ""
		}
	}
	// One item of a batch may write the body, and another the password.
	for i, it := range items {
		for j, other := range items {
			if protected[j] && !protected[i] && namesAnObject.MatchString(it.call.Route) {
				protected[i] = ceilingmap.Object(it.call) == ceilingmap.Object(other.call)
			}
		}
	}
	return protected
}
