package proxy

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/snapshot"
	"wp-agent-gateway/wprest"
)

// This file tells a write that WordPress refused from one that failed after saving. An error's code
// alone proves nothing: a plugin's field or hook runs after the save, and can pass any code on.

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

func (it *item) errorCode() string { return rawjson.String(rawjson.At(it.raw, "code")) }

// refusedOutright reports whether the error is one that WordPress gives before it saves.
// A handler's own counts only for an object on which checkRefusal can look for a trace.
func (x *exchange) refusedOutright(it *item) bool {
	code := it.errorCode()
	if tool := it.requirement.Tool; tool != nil {
		// An ability that calls another passes on that one's errors.
		isOwn := refusedByAbility.MatchString(code) && strings.Contains(rawjson.String(rawjson.At(it.raw, "message")), tool.Name)
		return it.turnedAway || isOwn || refusedByRunner.MatchString(code)
	}
	return it.turnedAway || it.invalidArguments() || x.refusedByServer(it) || x.writeOf(it).Subject.Kind != "" && refusedByCore.MatchString(code)
}

// refusedByServer recognises the errors that WordPress gives before it calls a handler.
// One that does not fit the call comes from a request that the handler made.
func (x *exchange) refusedByServer(it *item) bool {
	switch code := it.errorCode(); code {
	case "rest_no_route":
		return it.requirement.Template == ""
	case "rest_missing_callback_param":
		for _, name := range rawjson.Strings(rawjson.At(it.raw, "data", "params")) {
			if match := x.session.Index.Find(it.call.Method, it.call.Route); match != nil && !slices.Contains(match.Args(), name) {
				return false
			}
		}
		return true
	default:
		return code == "rest_batch_not_allowed"
	}
}

// invalidArguments recognises the error of WP_REST_Request::has_valid_params, about the call's own parameters.
func (it *item) invalidArguments() bool {
	invalid := rawjson.Members(rawjson.At(it.raw, "data", "params"))
	isForeign := func(param rawjson.Member) bool { return !it.call.Params.Has(param.Name) }
	return it.errorCode() == "rest_invalid_param" && rawjson.At(it.raw, "data", "details") != nil && len(invalid) > 0 && !slices.ContainsFunc(invalid, isForeign)
}

// checkRefusal looks whether a write that seems refused has left a trace all the same. In doubt it has.
func (x *exchange) checkRefusal(ctx context.Context, it *item, seen sightings) {
	object := x.objectOf(it)
	if it.reply == nil || object == nil || object.Kind == "" || it.invalidArguments() || it.errorCode() == "rest_batch_not_allowed" {
		return
	}
	if object.Creates {
		it.leftTrace = x.mayHaveCreated(ctx, it)
	} else if before := x.stored[object.Route]; before != nil {
		it.leftTrace = !snapshot.Untouched(before, seen.of(ctx, x, *object))
	}
	if it.leftTrace && !x.isBatch() {
		warnOfUnknown(x.reply)
	}
}

// mayHaveCreated looks among the newest objects for one with the text that the call sent.
func (x *exchange) mayHaveCreated(ctx context.Context, it *item) bool {
	object, code := it.object, it.errorCode()
	if object.Kind == ceilingmap.Comment && code == "comment_duplicate" {
		return false // the same comment is bound to be there
	}
	status, newest, err := x.Look(ctx, x.session.Newest(object.Target))
	if err != nil || status != http.StatusOK {
		// A user who may neither list nor create them has created none.
		return err != nil || status != it.reply.Status
	}
	for row := range rawjson.Elements(newest) {
		isClash := code == "term_exists" && rawjson.Int(rawjson.At(row, "id")) == rawjson.Int(rawjson.At(it.raw, "data", "term_id"))
		if !isClash && object.MayBeMadeBy(it.call, x.session.UserID, row) {
			return true
		}
	}
	return false
}
