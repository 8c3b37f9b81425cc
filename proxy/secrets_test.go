package proxy_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/issuertest"
)

func inGroups(password, divider string) string {
	var groups []string
	for i := 0; i < len(password); i += 4 {
		groups = append(groups, password[i:i+4])
	}
	return strings.Join(groups, divider)
}

func callTool(t *testing.T, agent *gatewaytest.Agent, method, name, arguments string) gatewaytest.Reply {
	t.Helper()
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":%q,"arguments":%s}}`, method, name, arguments)
	return agent.Do(t, "POST", "/mcp", message, "Accept", "application/json, text/event-stream")
}

func TestTheGatewaysOwnSecretsGoNowhere(t *testing.T) {
	const header, signing = "header-secret-0123456789", "d2ViaG9vay1zaWduaW5nLWtleS0wMTIzNDU2Nzg5"
	g := startWith(t, gatewaytest.Config{
		Agents: askerAgent + personAgent, Site: "headers: {X-Gateway-Key: {value: " + header + "}}",
		Top: "webhooks: [{url: 'http://127.0.0.1:1/', secret: whsec_" + signing + ", events: [suspended]}]",
	})
	asker, person := g.Agent(t, "asker"), g.Agent(t, "person")
	own, another := g.Site.Users["administrator"].Password, g.Site.Users["editor"].Password

	t.Run("a reply that holds a password is withheld", func(t *testing.T) {
		for _, password := range []string{own, another} {
			for _, divider := range []string{" ", "-", "/", "\n", "\u00a0", "%20", "&nbsp;"} {
				g.Site.Exec(t, g.Site.Expand("UPDATE wp_posts SET post_content = ? WHERE ID = {own_draft_page}"), "Use "+inGroups(password, divider))
				for _, context := range []string{"view", "edit"} {
					if reply := person.Do(t, "GET", "/wp-json/wp/v2/pages/{own_draft_page}?context="+context, ""); reply.Reason() != enforce.SiteMisbehaved {
						t.Errorf("in groups divided by %q: %v", divider, reply)
					}
				}
			}
		}
	})

	t.Run("a call that holds one is refused, and not held", func(t *testing.T) {
		for _, secret := range []string{inGroups(own, " "), inGroups(another, `\n`), header, signing, person.Token, `\u0065` + strings.Replace(person.Token[1:], ".e", `.\u0065`, 1)} {
			post := `{"status":"publish","content":"See ` + secret + `"}`
			for _, request := range []string{"POST " + postsURL + " " + post, batchOfPosts("", post), "POST " + runURL("lab/draft-post") + ` {"input":{"title":"` + secret + `"}}`} {
				expect(t, asker, enforce.InvalidInput, request)
			}
		}
		expect(t, asker, enforce.InvalidInput, uploadText+strings.Repeat("text ", 52425)+inGroups(own, " "), textFileHeader...)
		expect(t, asker, enforce.InvalidInput, uploadText+person.Token, textFileHeader...)
	})

	t.Run("the log has no password, wherever it was sent", func(t *testing.T) {
		stranger := &gatewaytest.Agent{Gateway: g}
		for _, divider := range []string{"", " ", "-", "."} {
			spelled := inGroups(own, divider)
			for _, caller := range []*gatewaytest.Agent{asker, stranger} {
				caller.Do(t, "GET", "/wp-json/x/"+url.PathEscape(spelled), "")
				caller.Do(t, "GET", "/"+url.PathEscape(spelled), "")
				caller.Do(t, "GET", statusURL+url.PathEscape(spelled), "")
				caller.Do(t, "GET", postsURL+"?"+url.QueryEscape(spelled)+"[=1", "")
				caller.Do(t, strings.ReplaceAll(spelled, " ", "_"), postsURL, "")
			}
			callTool(t, asker, "tools/call", spelled, "{}")
			callTool(t, asker, spelled, "post-get", "{}")
			callTool(t, asker, "tools/call", "post-get", `{"id":1,"`+spelled+`":1}`)
			callTool(t, asker, "tools/call", "approval-status", `{"id":"`+spelled+`"}`)
		}
		g.Records(t, expect(t, asker, passes, "GET "+whoamiURL))
		letters := strings.NewReplacer("%20", "", " ", "", "-", "", ".", "", "_", "", `\n`, "").Replace(auditText(t, g) + g.Log())
		for _, secret := range []string{own[:16], another[:16], signing} {
			if at := strings.Index(letters, secret); at >= 0 {
				t.Errorf("the log has %s", letters[max(at-200, 0):at+16])
			}
		}
	})
}

func TestOnlyARealTokenKeepsATextFromTheSite(t *testing.T) {
	o := startOutside(t, "")
	agent := o.caller(t, issuertest.Grant{})
	saying := func(text string) string { return "POST " + postsURL + ` {"content":"Try ` + text + `."}` }
	expect(t, agent, enforce.InvalidInput, saying(o.Agent(t, "drafter").Token))
	expect(t, o.Agent(t, "drafter"), enforce.InvalidInput, saying(agent.Token))

	// Anyone can write these in a comment, or quote another gateway's token in an article.
	parts := strings.Split(agent.Token, ".")
	for _, claims := range []string{`{"iss":"another","aud":["wp-agent-gateway"]}`, fmt.Sprintf(`{"iss":%q,"aud":%q}`, o.provider.URL, issuertest.Audience)} {
		parts[1] = base64.RawURLEncoding.EncodeToString([]byte(claims))
		expect(t, o.Agent(t, "drafter"), passes, saying(parts[1]+" or "+strings.Join(parts, ".")))
	}
}

func TestTheLogKeepsNoURLsCredentialAndNoProtectedBody(t *testing.T) {
	g := startWith(t, gatewaytest.Config{Agents: askerAgent + personAgent})
	asker, person := g.Agent(t, "asker"), g.Agent(t, "person")
	g.Site.Exec(t, g.Site.Expand("UPDATE wp_posts SET post_password = 'pw' WHERE ID IN ({own_draft_post}, {others_draft_post})"))
	const protected, body = "POST " + postsURL + "/{own_draft_post}", `"content":"hunter2","excerpt":{"raw":"hunter2"}`

	expect(t, asker, passes, "POST "+postsURL+` {"content":"kept: <a href=\"https://me:hunter2@example.com/?api_key=hunter2&amp;p=4\">a</a>"}`)
	expect(t, asker, passes, "POST "+postsURL+` {"password":"pw",`+body+`}`)
	expect(t, asker, passes, protected+` {`+body+`}`)
	expect(t, person, passes, protected+` {`+body+`}`)
	expect(t, asker, passes, protected+`/autosaves {`+body+`}`)
	expect(t, asker, lacks, protected+` {"content":"<hunter2>"}`)
	expect(t, person, passes, batchOfPosts("/{own_publish_post}", `{`+body+`}`, "/{own_publish_post}", `{"password":"pw"}`))
	expect(t, person, enforce.InvalidInput, "POST "+runURL("lab/draft-post")+` {"input":{"title":"a","post":{"password":"pw","content":"hunter2"}}}`)
	acceptAs(t, g, heldID(t, asker, protected+` {"status":"publish",`+body+`}`), approval.Accepted)
	// A refusal must not tell that a post which the agent cannot see has a password.
	expect(t, asker, lacks, "POST "+postsURL+`/{others_draft_post} {`+body+`}`).WantFields(t, map[string]string{"data.parameters.content": "hunter2"})
	expect(t, asker, enforce.Unmapped, "GET /wp-json/x/https://me:hunter2@example.com")

	open := expect(t, person, passes, "POST "+postsURL+`/{own_private_post} {"content":"in the open"}`)
	if got := string(g.Records(t, open)[0].Parameters); got != `{"content":"in the open"}` {
		t.Errorf("a post without a password is recorded as %s", got)
	}
	log := auditText(t, g)
	for line := range strings.Lines(log) {
		if strings.Contains(line, "hunter2") {
			t.Errorf("the log has %s", line)
		}
	}
	if !strings.Contains(log, `kept: <a href=\"https://[redacted]@example.com/?api_key=[redacted]&amp;p=4\">`) {
		t.Errorf("the rest of the address is not in %s", log)
	}
}

// foreignJWT is shaped like a token, and is none of the gateway's.
var foreignJWT = "eyJhbGciOiJIUzI1NiJ9." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"1"}`)) + ".example.com"
