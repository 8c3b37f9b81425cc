package proxy

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/events"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/resolver"
	"wp-agent-gateway/wprest"
)

// fate is whether a write took effect.
type fate int

const (
	notRun fate = iota
	ran
	mayHaveRun
)

var (
	// refusedByServer matches the errors that WordPress gives before it calls a handler or an ability.
	refusedByServer = regexp.MustCompile(`^(ability_(invalid_(input|permissions)|missing_input_schema)|` +
		`rest_(ability_.*|invalid_json|missing_callback_param|no_route|batch_not_allowed))$`)
	// refusedByCore matches those that core's own handlers give before they save anything.
	// Others, such as those of meta and terms, come after the post has been saved.
	refusedByCore = regexp.MustCompile(`^(empty_content|term_exists|comment_(duplicate|flood)|existing_user_.*|rest_(` +
		`invalid_(param|author|field)|already_trashed|trash_not_supported|` +
		`forbidden.*|cannot_(create|edit|publish|assign|read).*|(post|term|comment|upload|taxonomy|user)_.*))$`)
	// failedOnMedia and failedOnTerm match those that they give with a 5xx, and still before they save: WP_REST_Attachments_Controller's
	// for a file that _wp_handle_upload or an image editor turns down, and wp_insert_term's and wp_update_term's.
	failedOnMedia = regexp.MustCompile(`^rest_(upload_(file|sideload|unknown)_error|unknown_image_file_type|image_(flip|rotation|crop)_failed)$`)
	failedOnTerm  = regexp.MustCompile(`^(empty_term_name|duplicate_term_slug)$`)
)

// failedBeforeSaving reports whether a 5xx of WordPress's own shows that the write changed nothing.
// A code counts only where core gives it. Elsewhere a plugin's field has passed it on, after the save.
func failedBeforeSaving(rules *resolver.Map, call *wprest.Call, body jsontext.Value) bool {
	switch code := rawjson.String(rawjson.At(body, "code")); {
	case !strings.HasPrefix(call.Route, "/wp/v2/"):
		return false
	case failedOnMedia.MatchString(code):
		return strings.HasPrefix(call.Route+"/", "/wp/v2/media/")
	case failedOnTerm.MatchString(code):
		return rules.Target(call).Kind == resolver.Term
	default:
		return code == "rest_trash_not_supported" && call.Method == http.MethodDelete
	}
}

// refusedOutright trusts a code only from core. A plugin may pass any of them on, at any point.
func (it *item) refusedOutright() bool {
	code := rawjson.String(rawjson.At(it.raw, "code"))
	invalidArgs := code == "rest_invalid_param" && rawjson.At(it.raw, "data", "params") != nil && it.requirement.Tool == nil
	return it.turnedAway || invalidArgs || refusedByServer.MatchString(code) || strings.HasPrefix(it.call.Route, "/wp/v2/") && refusedByCore.MatchString(code)
}

func (x *exchange) fateOf(it *item, refused *refusal) fate {
	switch {
	case !x.forwarded:
		return notRun
	case refused != nil && (refused.unknown || x.reply != nil || it.raw != nil):
		return mayHaveRun // no answer, or one that could not be passed on
	case refused != nil:
		return notRun
	}
	_, status := x.outcomeOf(it)
	switch {
	case it.reply == nil && status < http.StatusInternalServerError:
		return notRun // its batch was refused whole
	case status < http.StatusBadRequest:
		return ran
	case it.refusedOutright() && status != http.StatusInternalServerError, failedBeforeSaving(x.session.Map, it.call, it.raw):
		return notRun
	}
	return mayHaveRun
}

// settle gives back the budget of each write that surely failed, and journals the others.
func (g *Gateway) settle(ctx context.Context, x *exchange, refused *refusal) {
	for _, it := range x.items {
		if it.spendID == "" && it.change == nil {
			continue
		}
		var err error
		fate := x.fateOf(it, refused)
		if it.spendID != "" && fate == notRun {
			err = g.state.Store.Refund(ctx, it.spendID)
		}
		if it.change != nil {
			err = errors.Join(err, g.keepAfter(ctx, x, it, fate))
		}
		if err != nil {
			g.options.Logger.Error("a write's budget or change could not be settled", "request_id", x.id, "cause", err)
		}
	}
}

// tell sends the events of an agent's finished call.
func (g *Gateway) tell(x *exchange, refused *refusal) {
	if x.agent == nil || len(x.setup.config.Webhooks) == 0 {
		return
	}
	event := events.Event{Site: x.agent.Site, Agent: x.agent.Name, RequestID: x.id, ApprovalID: x.approvalID, Operator: x.operator}
	for _, it := range x.items {
		if it.change != nil && x.forwarded {
			event.Kind, event.Summary, event.Outcome = events.Executed, x.agent.Name+" ran: "+it.change.Summary, string(it.change.Outcome)
			if x.fateOf(it, refused) == notRun {
				event.Outcome = "error"
			}
			g.desk.Events.Emit(event)
		}
	}
	if refused == nil || !x.deniesAgent(refused) {
		return
	}
	event.Kind, event.Summary, event.Reason, event.Outcome = events.Denied, x.agent.Name+" was refused: "+refused.message, string(refused.reason), ""
	if refused.reason == enforce.BudgetExhausted {
		event.Kind = events.BudgetExhausted
	}
	g.desk.Events.Emit(event)
}

// deniesAgent is false for a fault, a hold, an undo, and an accept that came second.
func (x *exchange) deniesAgent(refused *refusal) bool {
	isUndo := x.operator != "" && x.accepted == nil
	return refused.status < http.StatusInternalServerError && !isUndo &&
		refused.reason != enforce.ApprovalRequired && refused.reason != enforce.ApprovalClosed && refused.reason != enforce.CallerLeft
}
