// Package policies_test tries agents' policies on real WordPress.
package policies_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	posts    = "/wp-json/wp/v2/posts"
	pages    = "/wp-json/wp/v2/pages"
	comments = "/wp-json/wp/v2/comments"
	batch    = "/wp-json/batch/v1"

	// own is an editor with a user of its own, and borrowed has much the same ceiling on the administrator.
	own      = "user: editor, role: editor"
	borrowed = "user: administrator, grant: [read, edit_posts, edit_others_posts, edit_published_posts, publish_posts, delete_posts, delete_others_posts, " +
		"delete_published_posts, edit_pages, edit_others_pages, edit_published_pages, publish_pages, manage_categories, moderate_comments, upload_files]"
)

// agentWith is an entry of agents. policies is a list in YAML's block style.
func agentWith(name, ceiling, policies string) string {
	keys := strings.NewReplacer(", role:", "\n  role:", ", grant:", "\n  grant:").Replace(ceiling)
	return fmt.Sprintf("%s:\n  %s\n  tools: {allow_write_tools: true}\n  unattended: ['* /{any...}']\n  policies:\n    %s\n",
		name, keys, strings.ReplaceAll(strings.TrimSpace(policies), "\n", "\n    "))
}

func deny(when string) string {
	return fmt.Sprintf("- {when: %q, then: deny, because: Not that.}\n", when)
}

// refused checks that a policy refuses the call, in words that hold the given ones.
func refused(t *testing.T, agent *gatewaytest.Agent, words, method, target, body string, header ...string) gatewaytest.Reply {
	t.Helper()
	reply := agent.Refused(t, enforce.PolicyDenied, method, target, body, header...)
	if !strings.Contains(reply.Text("message"), words) {
		t.Errorf("%s %s %s: the message lacks %q: %s", method, target, body, words, reply.Text("message"))
	}
	return reply
}

func items(requests ...string) string {
	var list []string
	for i := 0; i < len(requests); i += 2 {
		list = append(list, fmt.Sprintf(`{"method":"POST","path":%q,"body":%s}`, strings.TrimPrefix(requests[i], "/wp-json"), requests[i+1]))
	}
	return `{"requests":[` + strings.Join(list, ",") + `]}`
}
