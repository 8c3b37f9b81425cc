package tools

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/text/passage"
	"wp-agent-gateway/wprest"
)

// get is [wprest.Get] without the empty values, which stand for arguments left out.
func get(route string, pairs ...string) *wprest.Call {
	call := wprest.Get(route, pairs...)
	maps.DeleteFunc(call.Params, func(name string, _ jsontext.Value) bool { return call.Params.Empty(name) })
	return call
}

// post builds a write whose body is the fields of a struct.
func post(route string, body any) *wprest.Call {
	return &wprest.Call{Method: http.MethodPost, Route: route, Params: paramsOf(body)}
}

func paramsOf(body any) wprest.Params { return wprest.ParamsOf(must(json.Marshal(body))) }

func itemRoute(collection string, id int64) string { return collection + "/" + digits(id) }

// digits writes a number, and nothing for 0, which stands for an argument left out.
func digits(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func joinIDs(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = digits(id)
	}
	return strings.Join(texts, ",")
}

// succeeded turns an error of WordPress's into a [SiteError].
func succeeded(reply *Reply, err error) (*Reply, error) {
	if err == nil && reply.Status >= http.StatusMultipleChoices {
		return nil, &SiteError{Reply: reply}
	}
	return reply, err
}

// fetch makes a call and returns the body of its success.
func fetch(ctx context.Context, gateway Gateway, call *wprest.Call) (jsontext.Value, error) {
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, err
	}
	return reply.Body, nil
}

// write makes a call, and returns those fields of its success.
func write(ctx context.Context, gateway Gateway, call *wprest.Call, fields string) (any, error) {
	reply, err := succeeded(gateway.Do(ctx, call))
	if err != nil {
		return nil, err
	}
	return written(reply, fields).Value(), nil
}

// send makes a write, with the edits to its post's content if there are any, and returns its success.
func send(ctx context.Context, gateway Gateway, write *wprest.Call, edits []passage.Edit) (*Reply, error) {
	if len(edits) > 0 {
		return succeeded(gateway.Amend(ctx, write, edits))
	}
	return succeeded(gateway.Do(ctx, write))
}

// ReplayNote tells a model that an answer is an earlier call's.
const ReplayNote = "Nothing was sent this time. The same call ran earlier, and this was its answer: the site may have changed since."

// written picks fields from the reply to a write. It marks a replay, which over REST has a header to tell it by.
func written(reply *Reply, fields string) rawjson.Object {
	shown := pick(reply.Body, fields)
	if reply.Replayed {
		shown = with(shown, "replayed", rawjson.Quote(ReplayNote))
	}
	return shown
}

// siteSaid reports whether the error is WordPress's own, with one of the statuses.
func siteSaid(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*SiteError](err)
	return ok && slices.Contains(statuses, refusal.Reply.Status)
}

// checkDeclared refuses a parameter that the route does not declare, which WordPress would ignore without a word.
func checkDeclared(site *ceilingmap.Map, call *wprest.Call, owner string) error {
	match := site.Index.Find(call.Method, call.Route)
	if match == nil || len(match.Args()) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(call.Params)) {
		if name != "_fields" && !slices.Contains(match.Args(), name) {
			return invalid("The argument %q does not apply to %s. Leave it out.", name, owner)
		}
	}
	return nil
}

func everyone(*ceilingmap.Map) [][]string { return [][]string{{}} }

// onRoute is the Needs of a tool that takes all the capabilities, on a site that has the route.
func onRoute(method, route string, capabilities ...string) func(*ceilingmap.Map) [][]string {
	return func(site *ceilingmap.Map) [][]string {
		if site.Index.Find(method, route) == nil {
			return nil
		}
		return [][]string{slices.Clone(capabilities)}
	}
}

// anyOf makes a set of each capability.
func anyOf(capabilities []string) [][]string {
	var sets [][]string
	for i, capability := range capabilities {
		if !slices.Contains(capabilities[:i], capability) {
			sets = append(sets, []string{capability})
		}
	}
	return sets
}

// rowsByID reads those of the objects that a list has. It makes no call that would be refused or held.
func rowsByID(ctx context.Context, gateway Gateway, list *wprest.Call, ids []int64) (map[int64]jsontext.Value, error) {
	found := map[int64]jsontext.Value{}
	for chunk := range slices.Chunk(ids, rowsPerPage) {
		call := list.With(wprest.Texts("include", joinIDs(chunk), "per_page", digits(rowsPerPage)))
		if call.Params.Has("context") && gateway.Site().UserID == 0 {
			break
		}
		if permitted, err := gateway.Permits(ctx, call.Clone()); !permitted {
			return nil, err
		}
		rows, err := fetch(ctx, gateway, call)
		if err != nil {
			return nil, err
		}
		for row := range rawjson.Elements(rows) {
			found[idOf(row)] = row
		}
	}
	return found, nil
}

func idOf(row jsontext.Value) int64 { return rawjson.Int(rawjson.At(row, "id")) }
