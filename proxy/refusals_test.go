package proxy_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
)

func TestARefusalHasWordPressErrorShape(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Site: "abilities: {lab/publish-post: {requires: [publish_posts]}}",
		Agents: "writer: {user: administrator, grant: [edit_posts], tools: {allow: [lab/publish-post]}}"})
	writer := g.Agent(t, "writer")
	reply := expect(t, writer, lacks, "POST "+runURL("lab/publish-post")+`?_envelope {"input":{"title":"Hello","api_key":"hunter2"}}`)
	want := gatewaytest.Reply{Body: fmt.Appendf(nil, `{"code": "capability_denied",
		"message": "The ability \"lab/publish-post\" needs the \"publish_posts\" capability, which this agent does not have. Nothing was changed, and sending the same call again will not help.",
		"data": {"status": 403, "request_id": %q, "required_capability": "publish_posts", "ability_name": "lab/publish-post",
			"parameters": {"title": "Hello", "api_key": "[redacted]"}, "parameters_redacted": true,
			"denial": {"allowed": false, "operation": "tool_execution", "reason": "capability_not_permitted",
				"principal": {"effective_agent_id": "writer", "auth_source": "agent_token", "acting_user_id": 1}}}}`, reply.Header.Get("X-Request-Id"))}
	if reply.Status != 403 || !reflect.DeepEqual(reply.Get(""), want.Get("")) {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
	for _, row := range []struct {
		agent   *gatewaytest.Agent
		reason  enforce.Reason
		status  int
		request string
	}{
		{&gatewaytest.Agent{Gateway: g}, enforce.PrincipalUnavailable, 401, "GET " + postsURL + "?access_token=" + writer.Token},
		{&gatewaytest.Agent{Gateway: g, Token: writer.Token + "x"}, enforce.PrincipalUnavailable, 401, "GET " + postsURL},
		{g.Agent(t, "unconfigured"), enforce.PrincipalUnavailable, 401, "GET " + postsURL},
		{writer, enforce.Unmapped, 403, "GET /wp-json/lab/v1/stats"},
		{writer, enforce.NeverAllowed, 403, "GET /wp-login.php"},
		{writer, enforce.AmbiguousRequest, 400, "GET " + postsURL + "?page=1&page=2"},
		{writer, enforce.InvalidInput, 400, "POST " + postsURL + " {"},
	} {
		reply := expect(t, row.agent, row.reason, row.request)
		reply.WantFields(t, map[string]string{"code": "gateway_" + string(row.reason), "data.status": fmt.Sprint(row.status), "data.denial.operation": "rest_request"})
		if reply.Status != row.status || (reply.Header.Get("WWW-Authenticate") == "Bearer") != (row.status == 401) {
			t.Errorf("%s: status %d with %v", row.request, reply.Status, reply.Header)
		}
	}
	missing := writer.Do(t, "PUT", postsURL+"/9999", `{"title":"new"}`)
	missing.WantFields(t, map[string]string{"code": "rest_post_invalid_id", "data.status": "404"})
}

func TestSecretsAndOutputAreInNoRefusalAndNoRecord(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: drafterAgent + personAgent})
	g.Site.Plugin(t, "abilities", abilitiesPlugin(`$marked = fn(string $mark): array => ['type' => 'string', $mark => true];
		$add('x/pay', ['required_capability' => 'export', 'sensitive_parameters' => ['card.number']], ['type' => 'object', 'properties' => [
			'a' => $marked('sensitive'), 'b' => $marked('x-sensitive'), 'c' => $marked('secret'), 'd' => $marked('writeOnly'),
		]]);`))
	// WordPress 7.1 shows a schema's marks only where a site allows their keywords.
	g.Site.Plugin(t, "marks", `add_filter('wp_json_schema_allowed_keywords', fn(array $words): array => [...$words, 'sensitive', 'x-sensitive', 'secret', 'writeOnly']);`)
	const input = ` {"input":{"a":"hunter2","b":"hunter2","c":"hunter2","d":"hunter2","card":{"number":"hunter2","holder":"kept"},"password":"hunter2"}}`
	drafter := g.Agent(t, "drafter")
	refused := expect(t, drafter, lacks, "GET "+runURL("x/pay")+input)
	refused.WantFields(t, map[string]string{"data.parameters.card.holder": "kept", "data.parameters.card.number": "[redacted]"})
	unknown := expect(t, drafter, enforce.Unmapped, "POST "+runURL("x/misspelled")+input)
	ambiguous := expect(t, drafter, enforce.AmbiguousRequest, "POST "+runURL("x/pay")+"?name=x/other"+input)
	unseen := expect(t, drafter, lacks, "GET "+postsURL+"/{others_draft_post}")
	allowed := expect(t, g.Agent(t, "person"), passes, "GET "+runURL("x/pay")+input)
	g.Records(t, allowed)
	for _, text := range []string{string(refused.Body), string(unknown.Body), string(ambiguous.Body), string(unseen.Body), auditText(t, g)} {
		for _, secret := range []string{"hunter2", "output", "body of"} {
			if strings.Contains(text, secret) {
				t.Errorf("%q is in %s", secret, text)
			}
		}
	}
}
