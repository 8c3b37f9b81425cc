package adapter

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/internal/wp/site"
)

// Result is the reply that stands for a successful request.
func Result(result jsontext.Value) *site.Reply {
	return &site.Reply{Status: http.StatusOK, Body: object("result", result), JSON: true}
}

// Outcome gives the server's reply the status that REST would have, since the adapter
// answers most failures with 200. The body keeps the result or the error, and loses the id.
// turnedAway is set if the ability surely did not run.
func (c *Carrier) Outcome(sent *site.Reply) (reply *site.Reply, turnedAway bool, err error) {
	if !sent.JSON {
		return nil, false, site.NotJSON(sent)
	}
	response := rawjson.Members(sent.Body)
	reply = &site.Reply{Status: sent.Status, Body: sent.Body, JSON: true}
	switch result, failure := response.Get("result"), response.Get("error"); {
	case failure.Kind() == '{':
		reply.Body = object("error", failure)
		reply.Status, turnedAway = errorStatus(rawjson.Int(rawjson.At(failure, "code")))
	case result.Kind() == '{':
		reply = Result(result)
		if cause, failed := c.toolError(result); failed {
			reply.Status, turnedAway = c.toolErrorStatus(cause)
		}
	case sent.Status >= http.StatusBadRequest && response.Get("code").Kind() == '"':
		code := rawjson.String(response.Get("code")) // WordPress answered in the adapter's place
		turnedAway = code == "rest_no_route" || code == "rest_forbidden"
	default:
		return nil, false, &site.Fault{
			Misbehaved: true, Effect: site.MayHaveRun, Remedy: "Check that " + c.Route + " is a server of the MCP Adapter.",
			Cause: fmt.Sprintf("its reply (status %d) is no JSON-RPC response", sent.Status),
		}
	}
	return reply, turnedAway, nil
}

func errorStatus(code int64) (status int, turnedAway bool) {
	switch code {
	case codePermissionDenied:
		return http.StatusForbidden, true
	case codeToolNotFound, codePromptNotFound, codeResourceNotFound, codeUnknownMethod:
		return http.StatusNotFound, true
	}
	return http.StatusInternalServerError, false
}

func (c *Carrier) toolError(result jsontext.Value) (cause string, failed bool) {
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
func (c *Carrier) toolErrorStatus(cause string) (status int, turnedAway bool) {
	switch strings.TrimPrefix(cause, "Permission denied: ") {
	case "Access denied for tool: " + c.Name,
		`Ability "` + c.Ability + `" does not have necessary permission.`,
		`Ability "` + c.Ability + `" is not exposed via MCP (mcp.public!=true)`:
		return http.StatusForbidden, true
	case "Ability '" + c.Ability + "' not found":
		return http.StatusNotFound, true
	}
	if strings.HasPrefix(cause, `Ability "`+c.Ability+`" has invalid input. `) ||
		strings.HasPrefix(cause, `Ability "`+c.Ability+`" does not define an input schema`) {
		return http.StatusBadRequest, true
	}
	return http.StatusUnprocessableEntity, false
}
