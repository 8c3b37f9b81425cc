# A demo: WordPress behind the gateway, with Prometheus. Every port is on loopback.
#
#   docker compose run --rm --build welcome    # sets it all up, and prints a token and what to try
#   docker compose down --volumes              # removes it all
name: wp-agent-gateway

x-wordpress: &wordpress
  image: wordpress:7-apache
  environment:
    WORDPRESS_DB_HOST: database
    WORDPRESS_DB_USER: wordpress
    WORDPRESS_DB_PASSWORD: wordpress # the database has no port, and a network of its own
    WORDPRESS_CONFIG_EXTRA: |
      define('WP_HOME', 'http://127.0.0.1:8080');
      define('WP_SITEURL', WP_HOME);
      define('WP_ENVIRONMENT_TYPE', 'local'); // application passwords need HTTPS anywhere else

x-gateway: &gateway
  user: "65532:65532"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]

services:
  database:
    image: mariadb:11.8
    environment:
      MARIADB_DATABASE: wordpress
      MARIADB_USER: wordpress
      MARIADB_PASSWORD: wordpress
      MARIADB_RANDOM_ROOT_PASSWORD: "1"
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      start_period: 2m
    networks: [database]
    volumes: ["database:/var/lib/mysql"]

  wordpress:
    <<: *wordpress
    depends_on:
      database: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, -fsS, -o, /dev/null, "http://127.0.0.1/license.txt"]
      interval: 2s
      start_period: 2m
    networks: [database, site]
    ports: ["127.0.0.1:8080:80"]
    volumes: ["wordpress:/var/www/html"]

  setup:
    <<: *wordpress
    command: [php, /setup.php, /var/www/html, /run/demo]
    depends_on:
      wordpress: {condition: service_healthy}
    networks: [database]
    volumes:
      - ./setup.php:/setup.php:ro
      - wordpress:/var/www/html:ro
      - passwords:/run/demo

  gateway:
    <<: *gateway
    build: ../..
    depends_on:
      setup: {condition: service_completed_successfully}
    networks: [default, site]
    ports: ["127.0.0.1:8443:8443", "127.0.0.1:9090:9090"]
    stop_grace_period: 90s
    volumes:
      # The directory, since a mounted file misses an editor's save.
      - ./gateway:/etc/wp-agent-gateway:ro
      - passwords:/run/demo:ro
      - state:/var/lib/wp-agent-gateway

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9091:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  welcome:
    <<: *gateway
    # The image's first stage has the binary and a shell.
    build: {context: ../.., target: build}
    command: [bash, /welcome.sh, "http://gateway:9090", /run/demo]
    environment:
      PATH: /image/usr/local/bin:/usr/bin:/bin
      GATEWAY_CONFIG: /etc/wp-agent-gateway/gateway.yaml
    depends_on: [gateway, prometheus]
    volumes:
      - ./welcome.sh:/welcome.sh:ro
      - ./gateway:/etc/wp-agent-gateway:ro
      - passwords:/run/demo:ro
      - state:/var/lib/wp-agent-gateway

networks:
  database: {internal: true}
  site: {}

volumes:
  database: {}
  wordpress: {}
  passwords: {}
  state: {}
  prometheus: {}
