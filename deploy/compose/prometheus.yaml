global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: wp-agent-gateway
    static_configs:
      - targets: ["gateway:9090"]
