package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/wptest"
)

const listeners = `listen: 127.0.0.1:0
tls: {self_signed: true}
admin:
  listen: 127.0.0.1:0
`

// The ability is mapped and opted in, so that only the ceiling stands in its way.
const policy = `sites:
  blog:
    url: %s
    sign_in: true                        # its editors may approve, with their WordPress login
    users:
      administrator: {password: "${WP_APP_PASSWORD}"}
    abilities:
      lab/publish-post: {requires: [publish_posts]}
agents:
  writer:
    user: administrator
    grant: [edit_posts]                  # and not publish_posts
    tools: {allow: [lab/publish-post]}   # opted in, which widens no ceiling
`

func actSetup(ctx context.Context, s *stage) (err error) {
	if s.site, err = wptest.Start(ctx, wptest.Latest); err != nil {
		return err
	}
	shown := fmt.Sprintf(policy, s.site.URL)
	if err := os.WriteFile(s.configPath(), []byte(listeners+shown), 0o600); err != nil {
		return err
	}
	s.say("WordPress %s is running. From gateway.yaml:\n\n%s", s.site.Version, shown)

	s.say("\n$ TOKEN=$(gateway token issue writer --ttl 1d)")
	token, err := s.gateway(ctx, "token", "issue", "writer", "--ttl", "1d")
	if err != nil {
		return err
	}
	s.token = strings.TrimSpace(token)
	s.say("$ gateway serve")
	if err := s.serve(ctx); err != nil {
		return err
	}
	s.say("Listening on %s", s.server.public)
	return s.trustGateway()
}

func (s *stage) certificatePath() string { return certs.SelfSignedPath(filepath.Join(s.dir, "state")) }

func (s *stage) trustGateway() error {
	roots, err := certs.Roots(s.certificatePath())
	if err != nil {
		return err
	}
	s.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return nil
}
