package pipeline

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// This file tells a write that WordPress refused from one that failed after saving. An error's code
// alone proves nothing: a plugin's field or hook runs after the save, and can pass any code on.

// effectOf reads the site's answer to an item.
func (v *view) effectOf(it item, o outcome) site.Effect {
	switch {
	case !it.requirement.Write:
		return site.NotSent
	case o.reply == nil && o.status < http.StatusInternalServerError:
		return site.NotRun // Its batch was refused whole.
	case o.status < http.StatusBadRequest:
		return site.Ran
	case v.refusedOutright(it, o) && o.status != http.StatusInternalServerError, failedBeforeSaving(v.session.Map, it.call, o.raw):
		return site.NotRun
	}
	return site.MayHaveRun
}

// effectOfFailure is the effect of a write that was sent, and got an error in place of a reply.
func effectOfFailure(err error) site.Effect {
	if noRoom, ok := errors.AsType[*inflight.Refusal](err); ok && noRoom.Sent {
		return site.MayHaveRun
	}
	if fault, ok := errors.AsType[*site.Fault](err); ok {
		return max(fault.Effect, site.NotRun)
	}
	return site.NotRun
}

// effectOfKept is the effect of an earlier write, as far as its kept reply shows.
func effectOfKept(rules *ceilingmap.Map, call *wprest.Call, reply *site.Reply) site.Effect {
	switch {
	case call.Reads() || reply.Status < http.StatusInternalServerError:
		return site.NotSent
	case failedBeforeSaving(rules, call, reply.Body) && rawjson.At(reply.Body, "data", "outcome") == nil:
		return site.NotRun
	}
	return site.MayHaveRun
}

var (
	// refusedByRunner matches the errors that the route of the abilities gives before it runs one.
	refusedByRunner = regexp.MustCompile(`^rest_(ability_.*|no_route)$`)
	// refusedByAbility matches those of WP_Ability::execute, whose messages name the ability.
	refusedByAbility = regexp.MustCompile(`^ability_(invalid_(input|permissions)|missing_input_schema)$`)
	// refusedByCore matches those that core's own handlers give before they save anything.
	// Others, such as those of meta and terms, come after the post has been saved.
	refusedByCore = regexp.MustCompile(`^(empty_content|term_exists|comment_(duplicate|flood)|rest_(` +
		`invalid_(param|author|field)|already_trashed|trash_not_supported|` +
		`forbidden.*|cannot_(create|edit|publish|assign|read).*|(post|term|comment|upload|taxonomy|user)_.*))$`)
	// failedOnMedia and failedOnTerm match those that they give with a 5xx, and still before they save: WP_REST_Attachments_Controller's
	// for a file that _wp_handle_upload or an image editor turns down, and wp_insert_term's and wp_update_term's.
	failedOnMedia = regexp.MustCompile(`^rest_(upload_(file|sideload|unknown)_error|unknown_image_file_type|image_(flip|rotation|crop)_failed)$`)
	failedOnTerm  = regexp.MustCompile(`^(empty_term_name|duplicate_term_slug)$`)
)

// failedBeforeSaving reports whether a 5xx of WordPress's own is one that core gives on that route before it saves.
func failedBeforeSaving(rules *ceilingmap.Map, call *wprest.Call, body jsontext.Value) bool {
	switch code := rawjson.String(rawjson.At(body, "code")); {
	case !strings.HasPrefix(call.Route, "/wp/v2/"):
		return false
	case failedOnMedia.MatchString(code):
		return strings.HasPrefix(call.Route+"/", "/wp/v2/media/")
	case failedOnTerm.MatchString(code):
		return rules.Target(call).Kind == ceilingmap.Term
	default:
		return code == "rest_trash_not_supported" && call.Method == http.MethodDelete
	}
}

func (o outcome) errorCode() string { return rawjson.String(rawjson.At(o.raw, "code")) }

// refusedOutright reports whether the error is one that WordPress gives before it saves.
// A handler's own counts only for an object on which leftTrace can look for a trace.
func (v *view) refusedOutright(it item, o outcome) bool {
	code := o.errorCode()
	if tool := it.requirement.Tool; tool != nil {
		// An ability that calls another passes on that one's errors.
		isOwn := refusedByAbility.MatchString(code) && strings.Contains(rawjson.String(rawjson.At(o.raw, "message")), tool.Name)
		return isOwn || refusedByRunner.MatchString(code)
	}
	return o.invalidArguments(it.call) || v.refusedByServer(it, o) || it.write().Subject.Kind != "" && refusedByCore.MatchString(code)
}

// refusedByServer recognises the errors that WordPress gives before it calls a handler.
// One that does not fit the call comes from a request that the handler made.
func (v *view) refusedByServer(it item, o outcome) bool {
	switch code := o.errorCode(); code {
	case "rest_no_route":
		return it.requirement.Template == ""
	case "rest_missing_callback_param":
		for _, name := range rawjson.Strings(rawjson.At(o.raw, "data", "params")) {
			if match := v.session.Index.Find(it.call.Method, it.call.Route); match != nil && !slices.Contains(match.Args(), name) {
				return false
			}
		}
		return true
	default:
		return code == "rest_batch_not_allowed"
	}
}

// invalidArguments recognises the error of WP_REST_Request::has_valid_params, about the call's own parameters.
func (o outcome) invalidArguments(call *wprest.Call) bool {
	invalid := rawjson.Members(rawjson.At(o.raw, "data", "params"))
	isForeign := func(param rawjson.Member) bool { return !call.Params.Has(param.Name) }
	return o.errorCode() == "rest_invalid_param" && rawjson.At(o.raw, "data", "details") != nil && len(invalid) > 0 && !slices.ContainsFunc(invalid, isForeign)
}
