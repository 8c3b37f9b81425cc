# docs/install.md says what to change, and docs/reference/configuration.md describes every key.

listen: :443
public_url: https://agents.example.com
tls:
  acme:
    email: ops@example.com
    accept_terms: false         # read the CA's terms, then write true

admin:
  listen: 127.0.0.1:9900        # Prometheus has 9090

# The file NAME in /etc/wp-agent-gateway/secrets appears here as secret_NAME.
state:
  dir: /var/lib/wp-agent-gateway
  secret_file: ${CREDENTIALS_DIRECTORY}/secret_state
  # postgres_file: ${CREDENTIALS_DIRECTORY}/secret_postgres

sites:
  wordpress:
    url: https://example.com
    users:
      agent-bot:                # a WordPress login
        password_file: ${CREDENTIALS_DIRECTORY}/secret_wordpress

# An agent holds "read" and its grants, however much its WordPress user can do.
agents:
  drafter:
    user: agent-bot
    grant: [edit_posts]
    tools:
      allow: [post.create, post.update]
    budgets:
      - {limit: 50, per: 24h}
