#!/usr/bin/env bash
# Waits for the demo's gateway, issues a token, and prints what to try.
#
# Usage: welcome.sh ADMIN_URL PASSWORD_DIRECTORY
set -euo pipefail

curl -fsS -o /dev/null --retry 60 --retry-delay 1 --retry-all-errors "$1/readyz" 2>/dev/null || {
  echo 'The gateway is not ready; "docker compose logs gateway" says why.' >&2
  exit 1
}
token=$(gateway token issue writer --ttl 7d --label demo)
password=$(<"$2/login-password")

cat <<END

The agent "writer" acts as the site's administrator, but holds only edit_posts, and publish_posts with approval.

  docker compose cp gateway:/var/lib/wp-agent-gateway/tls/cert.pem .
  TOKEN=$token

It can draft a post:

  curl --cacert cert.pem -H "Authorization: Bearer \$TOKEN" https://127.0.0.1:8443/wp-json/wp/v2/posts -d title=Hello

It cannot change the site's settings:

  curl --cacert cert.pem -H "Authorization: Bearer \$TOKEN" https://127.0.0.1:8443/wp-json/wp/v2/settings -d title=Mine

Publishing waits for you, in the console:

  curl --cacert cert.pem -H "Authorization: Bearer \$TOKEN" https://127.0.0.1:8443/wp-json/wp/v2/posts -d title=News -d status=publish
  docker compose exec gateway gateway console

WordPress:  http://127.0.0.1:8080/wp-admin/ as admin, with the password $password
Prometheus: http://127.0.0.1:9091/alerts
END
