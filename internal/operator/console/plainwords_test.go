package console

import (
	"strings"
	"testing"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/principal"
)

func TestPlainWordsNeverPromiseAnApprovalThatIsNotAsked(t *testing.T) {
	const deleting, publishing = "Delete its own drafts of posts", "Publish posts"
	for name, c := range map[string]struct {
		change       func(*config.Agent)
		alone, waits string
	}{
		"autonomous":   {func(*config.Agent) {}, "edit shop orders", deleting},
		"approval":     {func(*config.Agent) {}, "Write posts", publishing},
		"unattended":   {func(a *config.Agent) { a.Unattended = []string{"post.delete"} }, deleting, "except by post.delete"},
		"human-backed": {func(a *config.Agent) { a.AuthSource = "user" }, deleting, publishing},
		"observed":     {func(a *config.Agent) { a.Mode = config.Observe }, "Everything that the WordPress user bot can do", publishing},
		"unrestricted": {func(a *config.Agent) { a.AuthSource, a.Grant = "user", nil }, "Everything that the WordPress user bot can do", publishing},
		"policy":       {func(a *config.Agent) { a.Policies = []config.Policy{{Then: config.HoldCall, Because: "Not at night."}} }, "Write posts", "Not at night"},
	} {
		agent := &config.Agent{
			User: "bot", AuthSource: "agent_token", Grant: []string{"edit_posts", "delete_posts", "edit_shop_orders"}, GrantWithApproval: []string{"publish_posts"},
		}
		c.change(agent)
		words := inPlainWords(agent, operator.StandingOf(agent, &principal.WordPressUser{ID: 1}))
		alone, waits := strings.Join(words.Alone, "|"), strings.Join(words.Waits, "|")
		if !strings.Contains(alone, c.alone) || strings.Contains(waits, c.alone) || !strings.Contains(waits, c.waits) || strings.Contains(alone, c.waits) {
			t.Errorf("%s: alone %q, and waits %q", name, alone, waits)
		}
	}
}
