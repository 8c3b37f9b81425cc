package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// newsletterPlugin has two routes that the gateway has never heard of.
const newsletterPlugin = `
add_action('rest_api_init', function (): void {
	$get = fn(string $route, string $capability, array $reply): bool => register_rest_route('newsletter/v1', $route, [
		'methods' => 'GET', 'callback' => fn(): array => $reply, 'permission_callback' => fn(): bool => current_user_can($capability),
	]);
	$get('/issues', 'edit_posts', ['Spring', 'Summer']);
	$get('/subscribers', 'manage_options', ['reader@example.com']);
});`

func actOwnUser(ctx context.Context, s *stage) error {
	const agent, issuesRoute, subscribersRoute = "reporter", "/newsletter/v1/issues", "/newsletter/v1/subscribers"
	if _, err := s.site.AddPlugin("newsletter", newsletterPlugin); err != nil {
		return err
	}
	s.say("The site gets a newsletter plugin, for which the gateway has no rule. The first agent borrows an administrator, so it is kept out:")
	if err := s.forbidden(ctx, s.token, issuesRoute, "unmapped", "the gateway"); err != nil {
		return err
	}
	if err := s.show(ctx, "agent", "add", agent, "--role", "author", "--admin", "administrator"); err != nil {
		return err
	}
	token, err := s.gateway(ctx, "token", "issue", agent, "--ttl", "1d")
	if err != nil {
		return err
	}
	token = strings.TrimSpace(token)
	s.say("\nWordPress itself holds this agent to an author's rights:")
	var issues []string
	if err := s.allowed(ctx, token, http.MethodGet, issuesRoute, "", &issues); err != nil {
		return err
	}
	if err := s.forbidden(ctx, token, subscribersRoute, `"rest_forbidden"`, "the plugin"); err != nil {
		return err
	}
	return s.figure("Newsletter issues read without a rule", len(issues), 2)
}

// forbidden makes a read that has to get a 403 with the text in it.
func (s *stage) forbidden(ctx context.Context, token, route, text, by string) error {
	status, reply, err := s.call(ctx, token, http.MethodGet, route, "")
	if err != nil {
		return err
	}
	if status != http.StatusForbidden || !strings.Contains(string(reply), text) {
		return fmt.Errorf("GET %s was not refused by %s: status %d, %s", route, by, status, reply)
	}
	s.say("GET %s -> %d, from %s", route, status, by)
	return nil
}
