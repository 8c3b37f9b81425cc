# The demo's configuration. Edit it, and the running gateway reloads.

listen: :8443
public_url: https://127.0.0.1:8443
tls:
  self_signed: true

admin:
  listen: :9090
  url: http://127.0.0.1:9090

state:
  dir: /var/lib/wp-agent-gateway

sites:
  demo:
    url: http://127.0.0.1:8080
    origin: http://wordpress
    allow_plain_http: true
    users:
      admin:
        password_file: /run/demo/application-password

agents:
  writer:
    user: admin                 # an administrator, of whose rights the agent gets only these
    grant: [edit_posts]
    grant_with_approval: [publish_posts]
    tools:
      allow: [post.create, post.update]
    budgets:
      - {limit: 20, per: 1h, suspend: true}
