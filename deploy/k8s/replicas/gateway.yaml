# docs/reference/kubernetes.md says what to change, and docs/reference/configuration.md describes every key.

listen: :8443
public_url: https://agents.example.com
tls:
  acme:
    email: ops@example.com
    accept_terms: false         # read the CA's terms, then write true

admin:
  listen: :9090                 # the NetworkPolicy keeps agents away
  url: http://127.0.0.1:9090    # through kubectl port-forward

state:
  dir: /var/lib/wp-agent-gateway/state
  secret_file: state.secret
  postgres_file: postgres.secret

limits:
  drain_delay: 10s              # while the load balancer lets go of a pod that stops

sites:
  wordpress:
    url: https://example.com
    users:
      agent-bot:                # a WordPress login
        password_file: wordpress.secret

# An agent holds "read" and its grants, however much its WordPress user can do.
agents:
  drafter:
    user: agent-bot
    grant: [edit_posts]
    tools:
      allow: [post.create, post.update]
    budgets:
      - {limit: 50, per: 24h}
