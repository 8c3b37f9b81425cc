# The drip takes days, so it is evaluated less often. A value such as 3x1439 is one day of samples.
rule_files: [alerts.yaml]
evaluation_interval: 6h

tests:
  - name: one or two posts a day fire after a week, and stop firing a while after they end
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x719 1x1439 3x1439 4x1439 5x1439 7x1439 8x1439 9x1439 9x12960
    alert_rule_test:
      - {alertname: GatewayPublishingDrip, eval_time: 6d18h, exp_alerts: []}
      - alertname: GatewayPublishingDrip
        eval_time: 7d
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer published on 7 of the last 14 days on blog.
              runbook: docs/runbooks.md#gatewaypublishingdrip
      - {alertname: GatewayPublishingDrip, eval_time: 16d, exp_alerts: []}

  - name: the gateway restarts every day
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x719 1x659 _x60 0x719 1x659 _x60 0x719 1x659 _x60 0x719 1x659 _x60 0x719 1x659 _x60 0x719 1x659 _x60 0x719 1x659 _x60
    alert_rule_test:
      - alertname: GatewayPublishingDrip
        eval_time: 7d
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer published on 7 of the last 14 days on blog.
              runbook: docs/runbooks.md#gatewaypublishingdrip

  - name: the replicas take turns, and are replaced
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x719 1x2879 2x2159 stale
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0x2159 1x2879 2x719 stale
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="c", site="blog", agent="writer"}
        values: _x5760 0x719 1x1439 2x1439 3x1439
    alert_rule_test:
      - alertname: GatewayPublishingDrip
        eval_time: 7d
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer published on 7 of the last 14 days on blog.
              runbook: docs/runbooks.md#gatewaypublishingdrip

  - name: each post comes between the scrapes on either side of midnight
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: _ 0x1438 _ 1x1438 _ 2x1438 _ 3x1438 _ 4x1438 _ 5x1438 _ 6x1438 _ 7x1438 _ 8x1438
    alert_rule_test:
      - alertname: GatewayPublishingDrip
        eval_time: 8d
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer published on 7 of the last 14 days on blog.
              runbook: docs/runbooks.md#gatewaypublishingdrip

  - name: every other day is a drip too, within 15 days of samples
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x719 1x1439 1x1439 2x1439 2x1439 3x1439 3x1439 4x1439 4x1439 5x1439 5x1439 6x1439 6x1439 7x1439 7x1439
    alert_rule_test:
      - {alertname: GatewayPublishingDrip, eval_time: 12d, exp_alerts: []}
      - alertname: GatewayPublishingDrip
        eval_time: 14d6h
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer published on 7 of the last 14 days on blog.
              runbook: docs/runbooks.md#gatewaypublishingdrip

  - name: one busy day is no drip, nor are two posts a week from each of two replicas
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x719 200x20000
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 0x719 1x4319 2x5759 3x4319 4x5759
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="b", site="blog", agent="other"}
        values: 0x719 1x4319 2x5759 3x4319 4x5759
    alert_rule_test:
      - {alertname: GatewayPublishingDrip, eval_time: 14d, exp_alerts: []}
