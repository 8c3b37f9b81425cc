package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"wp-agent-gateway/test/testkit"
)

const (
	asker   = "columnist"
	runaway = "syndicator"
	budget  = 5
)

const moreAgents = `  %s:
    user: administrator
    grant: [edit_posts]
    grant_with_approval: [publish_posts]
  %s:
    user: administrator
    grant: [edit_posts, publish_posts]
    budgets:
      - {capability: publish_posts, limit: %d, per: 1h, suspend: true}
webhooks:
  - url: %s
`

func actMoreAgents(ctx context.Context, s *stage) error {
	s.webhook = startWebhook()
	shown := fmt.Sprintf(moreAgents, asker, runaway, budget, s.webhook.URL)
	// Only now are the ports known, which links need.
	whole := listeners + "  url: " + s.server.admin + "\npublic_url: " + s.server.public + "\n" + fmt.Sprintf(policy, s.site.URL) + shown + "    secret: " + s.webhook.secret() + "\n"
	if err := os.WriteFile(s.configPath(), []byte(whole), 0o600); err != nil {
		return err
	}
	s.say("Added to gateway.yaml, which the running gateway reloads:\n\n%s", shown)
	if err := s.server.Cmd.Process.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	for _, agent := range []string{asker, runaway} {
		token, err := s.gateway(ctx, "token", "issue", agent, "--ttl", "1d")
		if err != nil {
			return err
		}
		s.tokens[agent] = strings.TrimSpace(token)
	}
	return testkit.Await(ctx, "the reload", func() (bool, error) {
		log, err := os.ReadFile(s.server.logPath)
		return bytes.Contains(log, []byte("msg=reloaded")), err
	})
}
