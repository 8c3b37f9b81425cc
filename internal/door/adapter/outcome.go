package adapter

import (
	"fmt"
	"net/http"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/pipeline"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// Result is the reply that stands for a successful request.
func Result(result jsontext.Value) *site.Reply {
	return &site.Reply{Status: http.StatusOK, Body: object("result", result), JSON: true}
}

func (c *Channel) Shape(reply *site.Reply, writes bool, offers func(*ceilingmap.Tool) bool) (_ *site.Reply, effect site.Effect, err error) {
	if c.Local() != nil {
		return reply, site.NotSent, nil
	}
	if reply, effect, err = c.Outcome(reply); err != nil {
		return nil, effect, err
	}
	if reply.Status == http.StatusOK {
		reply = c.names.curate(c, reply, offers)
	} else if writes && reply.Status >= http.StatusInternalServerError {
		warnOfUnknown(reply)
	}
	return reply, effect, nil
}

// warnOfUnknown finds the message and the data of a JSON-RPC error one level down.
func warnOfUnknown(reply *site.Reply) {
	failure := &site.Reply{Body: rawjson.At(reply.Body, "error"), JSON: true}
	if failure.Body == nil {
		pipeline.WarnOfUnknown(reply)
		return
	}
	pipeline.WarnOfUnknown(failure)
	reply.Body = object("error", failure.Body)
}

// Outcome gives the server's reply the status that REST would have, since the adapter
// answers most failures with 200. The body keeps the result or the error, and loses the id.
func (c *Channel) Outcome(sent *site.Reply) (reply *site.Reply, effect site.Effect, err error) {
	if !sent.JSON {
		return nil, site.MayHaveRun, site.NotJSON(sent)
	}
	response := rawjson.Members(sent.Body)
	reply = &site.Reply{Status: sent.Status, Body: sent.Body, JSON: true}
	switch result, failure := response.Get("result"), response.Get("error"); {
	case failure.Kind() == '{':
		reply.Body = object("error", failure)
		reply.Status, effect = errorStatus(rawjson.Int(rawjson.At(failure, "code")))
		// The adapter's 0.4 passes a prompt's output on as it is, so the error may be the ability's own.
		if c.Method == getPrompt {
			effect = site.MayHaveRun
		}
	case result.Kind() == '{':
		reply, effect = Result(result), site.Ran
		if c.toolFailed(result) {
			reply.Status, effect = http.StatusUnprocessableEntity, site.MayHaveRun
		}
	case sent.Status >= http.StatusBadRequest && response.Get("code").Kind() == '"':
		code := rawjson.String(response.Get("code")) // WordPress answered in the adapter's place
		effect = site.MayHaveRun
		if code == "rest_no_route" || code == "rest_forbidden" {
			effect = site.NotRun
		}
	default:
		return nil, site.MayHaveRun, &site.Fault{
			Misbehaved: true, Effect: site.MayHaveRun, Remedy: "Check that " + c.Server + " is a server of the MCP Adapter.",
			Cause: fmt.Sprintf("its reply (status %d) is no JSON-RPC response", sent.Status),
		}
	}
	return reply, effect, nil
}

// errorStatus knows the codes that the adapter gives before it runs an ability.
func errorStatus(code int64) (status int, effect site.Effect) {
	switch code {
	case codeParse, codeInvalidRequest, codeInvalidParams: // Since 0.7 the last is also that of a missing tool or prompt.
		return http.StatusBadRequest, site.NotRun
	case codePermissionDenied, codeUnauthorized:
		return http.StatusForbidden, site.NotRun
	case codeToolNotFound, codePromptNotFound, codeResourceNotFound, codeUnknownMethod:
		return http.StatusNotFound, site.NotRun
	}
	return http.StatusInternalServerError, site.MayHaveRun
}

// toolFailed reports whether a result is a tool's error. Only its words, which are in the site's
// language or the ability's own, tell a denial from a failure after the work, so either may have run.
func (c *Channel) toolFailed(result jsontext.Value) bool {
	if c.Method != callTool {
		return false
	}
	fields := rawjson.Members(result)
	return rawjson.True(fields.Get("isError")) ||
		c.calls(executeTool) && rawjson.At(fields.Get("structuredContent"), "success").Kind() == 'f'
}
