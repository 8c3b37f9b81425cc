# yaml-language-server: $schema=gateway.schema.json
# Copy this file to gateway.yaml and run "gateway check".
# docs/reference/configuration.md describes every key.

listen: :8443
public_url: https://agents.example.com

tls:                            # exactly one of:
  self_signed: true
  # acme: {email: ops@example.com, accept_terms: true}
  # cert_file: tls/cert.pem     # with key_file: tls/key.pem
  # disabled: true              # behind a proxy that ends TLS

admin:
  listen: 127.0.0.1:9090        # /metrics, /healthz and /readyz

state:
  dir: ./state                  # keys, tokens and the audit log

sites:
  blog:
    url: https://example.com
    users:                      # by WordPress login
      agent-bot:
        password: ${WP_APP_PASSWORD}   # an application password; or password_file
    abilities:                  # what a plugin's ability needs
      acme/publish-post: {requires: [publish_posts]}
    routes:                     # what a plugin's route needs
      - {match: "GET /acme/v1/stats/{id}", requires: [read]}

agents:
  visitor: {}                   # no user: sees only what is public

  researcher:                   # no grant: holds only "read"
    user: agent-bot

  writer:
    user: agent-bot
    grant: [edit_posts, upload_files]
    grant_with_approval: [publish_posts]
    tools:
      allow: [acme/publish-post]       # a tool that writes must be opted in
      deny: ["acme/delete-*"]

  assistant:                    # a person drives it: the user's rights, less deny
    user: agent-bot
    auth_source: user
    deny:
      - manage_options
      - edit_users

limits:
  body: 16MiB
  pairs: 1000
  site_timeout: 60s
