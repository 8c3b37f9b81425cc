# For a Prometheus on the gateway's machine.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [wp-agent-gateway.yaml] # a copy of deploy/prometheus/alerts.yaml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: wp-agent-gateway
    static_configs:
      - targets: ["127.0.0.1:9900"]
