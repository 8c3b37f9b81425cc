package adapter

import (
	"fmt"
	"net/http"
	"strings"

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
	case result.Kind() == '{':
		reply, effect = Result(result), site.Ran
		if cause, failed := c.toolError(result); failed {
			reply.Status, effect = c.toolErrorStatus(cause)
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

func errorStatus(code int64) (status int, effect site.Effect) {
	switch code {
	case codePermissionDenied:
		return http.StatusForbidden, site.NotRun
	case codeToolNotFound, codePromptNotFound, codeResourceNotFound, codeUnknownMethod:
		return http.StatusNotFound, site.NotRun
	}
	return http.StatusInternalServerError, site.MayHaveRun
}

func (c *Channel) toolError(result jsontext.Value) (cause string, failed bool) {
	if c.Method != callTool {
		return "", false
	}
	fields := rawjson.Members(result)
	if rawjson.True(fields.Get("isError")) {
		for content := range rawjson.Elements(fields.Get("content")) {
			cause += rawjson.String(rawjson.At(content, "text"))
		}
		return cause, true
	}
	if !c.calls(executeTool) {
		return "", false
	}
	output := rawjson.Members(fields.Get("structuredContent"))
	return rawjson.String(output.Get("error")), string(output.Get("success")) == "false"
}

// toolErrorStatus trusts only the words that the adapter and WP_Ability::execute use
// for this very call. Any other text may be the ability's own, from after its work.
func (c *Channel) toolErrorStatus(cause string) (status int, effect site.Effect) {
	switch strings.TrimPrefix(cause, "Permission denied: ") {
	case "Access denied for tool: " + c.Name,
		`Ability "` + c.Ability + `" does not have necessary permission.`,
		`Ability "` + c.Ability + `" is not exposed via MCP (mcp.public!=true)`:
		return http.StatusForbidden, site.NotRun
	case "Ability '" + c.Ability + "' not found":
		return http.StatusNotFound, site.NotRun
	}
	if strings.HasPrefix(cause, `Ability "`+c.Ability+`" has invalid input. `) ||
		strings.HasPrefix(cause, `Ability "`+c.Ability+`" does not define an input schema`) {
		return http.StatusBadRequest, site.NotRun
	}
	return http.StatusUnprocessableEntity, site.MayHaveRun
}
