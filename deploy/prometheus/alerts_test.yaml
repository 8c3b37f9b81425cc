# promtool test rules deploy/prometheus/*_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: denials add up over replicas and reasons, and a site's faults are not denials
    interval: 1m
    input_series:
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer", decision="deny", reason="unmapped"}
        values: 0x10 15x20
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer", decision="deny", reason="capability_not_permitted"}
        values: 0x10 15x20
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="a", site="blog", agent="other", decision="deny", reason="unmapped"}
        values: 0x10 15x20
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="a", site="blog", agent="other", decision="deny", reason="site_unavailable"}
        values: 0+50x30
    alert_rule_test:
      - {alertname: GatewayDenialSurge, eval_time: 10m, exp_alerts: []}
      - alertname: GatewayDenialSurge
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer was refused more than 20 times in 10 minutes on blog.
              runbook: docs/runbooks.md#gatewaydenialsurge
      - {alertname: GatewayDenialSurge, eval_time: 25m, exp_alerts: []}

  - name: one agent floods one replica's log, and stops
    interval: 1m
    input_series:
      - series: gateway_audit_counted_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x5 4000x20
      - series: gateway_audit_counted_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0x25
      - series: gateway_audit_counted_total{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 0x25
    alert_rule_test:
      - {alertname: GatewayAgentFlooding, eval_time: 5m, exp_alerts: []}
      - alertname: GatewayAgentFlooding
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, site: blog, agent: writer}
            exp_annotations:
              summary: writer floods the audit log on blog, so its refusals are only counted.
              runbook: docs/runbooks.md#gatewayagentflooding
      - {alertname: GatewayAgentFlooding, eval_time: 20m, exp_alerts: []}

  - name: a disk that holds both the state and the log becomes low, and is cleared
    interval: 1m
    input_series:
      - series: gateway_disk_low{job="wp-agent-gateway", instance="a", dir="state"}
        values: 0 0 1 1 0
      - series: gateway_disk_low{job="wp-agent-gateway", instance="a", dir="audit"}
        values: 0 0 1 1 0
      - series: gateway_disk_low{job="wp-agent-gateway", instance="b", dir="audit"}
        values: 0x4
    alert_rule_test:
      - {alertname: GatewayDiskLow, eval_time: 1m, exp_alerts: []}
      - alertname: GatewayDiskLow
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a is running out of disk, and will refuse calls once it has none.
              runbook: docs/runbooks.md#gatewaydisklow
      - {alertname: GatewayDiskLow, eval_time: 4m, exp_alerts: []}

  - name: writes add up over replicas, and a restart is no surge
    interval: 1m
    input_series:
      - series: gateway_writes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x10 60x20
      - series: gateway_writes_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0x10 60x20
      - series: gateway_writes_total{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 5000x10 0+5x20
    alert_rule_test:
      - {alertname: GatewayWriteSurge, eval_time: 10m, exp_alerts: []}
      - alertname: GatewayWriteSurge
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, site: blog, agent: writer}
            exp_annotations:
              summary: writer made more than 100 writes in 10 minutes on blog.
              runbook: docs/runbooks.md#gatewaywritesurge
      - {alertname: GatewayWriteSurge, eval_time: 25m, exp_alerts: []}

  - name: publishing adds up over replicas
    interval: 1m
    input_series:
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0x60 12x70
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0x60 12x70
      - series: gateway_publishes_total{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 0x60 12x70
    alert_rule_test:
      - {alertname: GatewayPublishingSurge, eval_time: 60m, exp_alerts: []}
      - alertname: GatewayPublishingSurge
        eval_time: 62m
        exp_alerts:
          - exp_labels: {severity: critical, site: blog, agent: writer}
            exp_annotations:
              summary: writer published more than 20 times in an hour on blog.
              runbook: docs/runbooks.md#gatewaypublishingsurge
      - {alertname: GatewayPublishingSurge, eval_time: 125m, exp_alerts: []}

  - name: a trickle of bad tokens is quiet, and a flood is not
    interval: 1m
    input_series:
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="a", site="", agent="", decision="deny", reason="principal_unavailable"}
        values: 0+1x10 40x10
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="b", site="", agent="", decision="deny", reason="principal_unavailable"}
        values: 0+1x10 40x10
    alert_rule_test:
      - {alertname: GatewayBadTokens, eval_time: 10m, exp_alerts: []}
      - alertname: GatewayBadTokens
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: More than 50 calls in 10 minutes came without a valid token.
              runbook: docs/runbooks.md#gatewaybadtokens

  - name: the first write that a budget refuses fires
    interval: 1m
    input_series:
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="a", site="blog", agent="writer", decision="deny", reason="budget_exhausted"}
        values: 0x10 1x70
      - series: gateway_decisions_total{job="wp-agent-gateway", instance="b", site="blog", agent="writer", decision="deny", reason="budget_exhausted"}
        values: 0x80
    alert_rule_test:
      - {alertname: GatewayBudgetExhausted, eval_time: 10m, exp_alerts: []}
      - alertname: GatewayBudgetExhausted
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: A budget refused a write of writer on blog in the last hour.
              runbook: docs/runbooks.md#gatewaybudgetexhausted
      - {alertname: GatewayBudgetExhausted, eval_time: 75m, exp_alerts: []}

  - name: two replicas report one suspension
    interval: 1m
    input_series:
      - series: gateway_agent_suspended{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0 0 1 1 0
      - series: gateway_agent_suspended{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0 0 1 1 0
    alert_rule_test:
      - {alertname: GatewayAgentSuspended, eval_time: 1m, exp_alerts: []}
      - alertname: GatewayAgentSuspended
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: writer is suspended on blog.
              runbook: docs/runbooks.md#gatewayagentsuspended
      - {alertname: GatewayAgentSuspended, eval_time: 4m, exp_alerts: []}

  - name: two replicas do not double a wait
    interval: 1m
    input_series:
      - series: gateway_approval_oldest_age_seconds{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0+60x70
      - series: gateway_approval_oldest_age_seconds{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 0+60x70
    alert_rule_test:
      - {alertname: GatewayApprovalsWaiting, eval_time: 59m, exp_alerts: []}
      - alertname: GatewayApprovalsWaiting
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: A call of writer on blog has waited over an hour for a person.
              runbook: docs/runbooks.md#gatewayapprovalswaiting

  - name: a day of observing counts across a restart under a new name
    interval: 1m
    input_series:
      - series: gateway_agent_observing{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 1x600 stale
      - series: gateway_agent_observing{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: _x610 1x850
      - series: gateway_agent_observing{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 1x600 0x860
    alert_rule_test:
      - {alertname: GatewayObserveModeLeftOn, eval_time: 23h, exp_alerts: []}
      - alertname: GatewayObserveModeLeftOn
        eval_time: 24h5m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: The ceiling of writer on blog has not been enforced for a day.
              runbook: docs/runbooks.md#gatewayobservemodelefton

  - name: a token comes within five days of its end, and 0 means no token
    interval: 1m
    input_series:
      - series: gateway_token_expiry_timestamp_seconds{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 432300x10
      - series: gateway_token_expiry_timestamp_seconds{job="wp-agent-gateway", instance="b", site="blog", agent="writer"}
        values: 432300x10
      - series: gateway_token_expiry_timestamp_seconds{job="wp-agent-gateway", instance="a", site="blog", agent="other"}
        values: 0x10
    alert_rule_test:
      - {alertname: GatewayTokenExpiring, eval_time: 4m, exp_alerts: []}
      - alertname: GatewayTokenExpiring
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: A token of writer on blog expires within 5 days, or has just expired.
              runbook: docs/runbooks.md#gatewaytokenexpiring

  - name: a site stays down for one replica, through a reload, and another site blinks
    interval: 1m
    input_series:
      - series: gateway_site_down{job="wp-agent-gateway", instance="a", site="blog"}
        values: 0 1 1 1 0 1x5 0x5
      - series: gateway_site_down{job="wp-agent-gateway", instance="b", site="blog"}
        values: 0x16
      - series: gateway_site_down{job="wp-agent-gateway", instance="a", site="shop"}
        values: 0 0 0 1 0x12
      - series: gateway_credential_rejected{job="wp-agent-gateway", instance="a", site="blog", user="bot"}
        values: 0x16
    alert_rule_test:
      - {alertname: GatewaySiteDown, eval_time: 5m, exp_alerts: []}
      - alertname: GatewaySiteDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, site: blog}
            exp_annotations:
              summary: blog does not answer the gateway as WordPress does.
              runbook: docs/runbooks.md#gatewaysitedown
      - {alertname: GatewayCredentialRejected, eval_time: 6m, exp_alerts: []}
      - {alertname: GatewaySiteDown, eval_time: 15m, exp_alerts: []}

  - name: a promotion fires, and neither a borrowed user nor a restart does
    interval: 1m
    input_series:
      - series: gateway_agent_own_user{job="wp-agent-gateway", instance="a", site="blog", agent="promoted"}
        values: 1 1 0x10
      - series: gateway_agent_surplus{job="wp-agent-gateway", instance="a", site="blog", agent="promoted"}
        values: 0 0 1x10
      - series: gateway_agent_role_exceeded{job="wp-agent-gateway", instance="a", site="blog", agent="writer"}
        values: 0 0 1x10
      - series: gateway_agent_own_user{job="wp-agent-gateway", instance="a", site="blog", agent="borrower"}
        values: 0x12
      - series: gateway_agent_surplus{job="wp-agent-gateway", instance="a", site="blog", agent="borrower"}
        values: 1x12
      - series: gateway_agent_own_user{job="wp-agent-gateway", instance="a", site="blog", agent="restarted"}
        values: 1 1 0x10
      - series: gateway_agent_surplus{job="wp-agent-gateway", instance="a", site="blog", agent="restarted"}
        values: 0x12
    alert_rule_test:
      - {alertname: GatewayAgentUserPromoted, eval_time: 1m, exp_alerts: []}
      - alertname: GatewayAgentUserPromoted
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog, agent: promoted}
            exp_annotations:
              summary: The WordPress user of promoted on blog has come to hold more than its ceiling.
              runbook: docs/runbooks.md#gatewayagentuserpromoted
          - exp_labels: {severity: warning, site: blog, agent: writer}
            exp_annotations:
              summary: The WordPress user of writer on blog has come to hold more than its ceiling.
              runbook: docs/runbooks.md#gatewayagentuserpromoted

  - name: a rejected credential is not a site that is down
    interval: 1m
    input_series:
      - series: gateway_credential_rejected{job="wp-agent-gateway", instance="a", site="blog", user="bot"}
        values: 0 0 1x10
      - series: gateway_credential_rejected{job="wp-agent-gateway", instance="b", site="blog", user="bot"}
        values: 0 0 1x10
      - series: gateway_site_down{job="wp-agent-gateway", instance="a", site="blog"}
        values: 0x12
    alert_rule_test:
      - {alertname: GatewayCredentialRejected, eval_time: 1m, exp_alerts: []}
      - alertname: GatewayCredentialRejected
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, site: blog, user: bot}
            exp_annotations:
              summary: blog rejects the application password of bot.
              runbook: docs/runbooks.md#gatewaycredentialrejected
      - {alertname: GatewaySiteDown, eval_time: 10m, exp_alerts: []}

  - name: failing calls fire only where no other alert names the cause
    interval: 1m
    input_series:
      - series: gateway_site_errors_total{job="wp-agent-gateway", instance="a", site="blog", reason="site_misbehaved"}
        values: 0x10 7x10
      - series: gateway_site_errors_total{job="wp-agent-gateway", instance="b", site="blog", reason="site_unavailable"}
        values: 0x10 7x10
      - series: gateway_site_down{job="wp-agent-gateway", instance="a", site="blog"}
        values: 0x20
      - series: gateway_site_errors_total{job="wp-agent-gateway", instance="a", site="shop", reason="site_unavailable"}
        values: 0+9x20
      - series: gateway_site_down{job="wp-agent-gateway", instance="a", site="shop"}
        values: 1x20
      - series: gateway_site_errors_total{job="wp-agent-gateway", instance="a", site="news", reason="site_misbehaved"}
        values: 0+9x20
      - series: gateway_credential_rejected{job="wp-agent-gateway", instance="a", site="news", user="bot"}
        values: 1x20
    alert_rule_test:
      - {alertname: GatewaySiteFailingCalls, eval_time: 10m, exp_alerts: []}
      - alertname: GatewaySiteFailingCalls
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: warning, site: blog}
            exp_annotations:
              summary: blog is up, but failed more than 10 calls in 10 minutes.
              runbook: docs/runbooks.md#gatewaysitefailingcalls

  - name: there is no gateway to scrape
    interval: 1m
    input_series:
      - series: up{job="another", instance="a"}
        values: 1x5
    alert_rule_test:
      - {alertname: GatewayDown, eval_time: 1m, exp_alerts: []}
      - alertname: GatewayDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway answers Prometheus, so every other alert is blind.
              runbook: docs/runbooks.md#gatewaydown
      - {alertname: GatewayCertificateExpiring, eval_time: 20m, exp_alerts: []}
      - {alertname: GatewayUnready, eval_time: 20m, exp_alerts: []}

  - name: one replica goes down, and then the other
    interval: 1m
    input_series:
      - series: up{job="wp-agent-gateway", instance="a"}
        values: 1 0x20
      - series: up{job="wp-agent-gateway", instance="b"}
        values: 1x10 0x10
    alert_rule_test:
      - {alertname: GatewayReplicaDown, eval_time: 5m, exp_alerts: []}
      - alertname: GatewayReplicaDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: The replica a does not answer Prometheus, though another does.
              runbook: docs/runbooks.md#gatewayreplicadown
      - {alertname: GatewayDown, eval_time: 7m, exp_alerts: []}
      - alertname: GatewayDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gateway answers Prometheus, so every other alert is blind.
              runbook: docs/runbooks.md#gatewaydown
      - {alertname: GatewayReplicaDown, eval_time: 20m, exp_alerts: []}

  - name: one replica stays unready, one drains, and one has an alert for its audit log
    interval: 1m
    input_series:
      - series: gateway_ready{job="wp-agent-gateway", instance="a"}
        values: 1 0x5
      - series: gateway_audit_failing{job="wp-agent-gateway", instance="a"}
        values: 0x6
      - series: gateway_ready{job="wp-agent-gateway", instance="b"}
        values: 1 1 1 0 stale
      - series: gateway_ready{job="wp-agent-gateway", instance="c"}
        values: 0x6
      - series: gateway_audit_failing{job="wp-agent-gateway", instance="c"}
        values: 1x6
    alert_rule_test:
      - {alertname: GatewayUnready, eval_time: 2m, exp_alerts: []}
      - alertname: GatewayUnready
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a runs, but refuses calls.
              runbook: docs/runbooks.md#gatewayunready

  - name: the audit log fails once, between two scrapes
    interval: 1m
    input_series:
      - series: gateway_audit_failures_total{job="wp-agent-gateway", instance="a"}
        values: 0x10 1x20
      - series: gateway_audit_failing{job="wp-agent-gateway", instance="a"}
        values: 0x30
    alert_rule_test:
      - {alertname: GatewayAuditFailing, eval_time: 10m, exp_alerts: []}
      - alertname: GatewayAuditFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a failed to write its audit log, and refuses calls while it cannot.
              runbook: docs/runbooks.md#gatewayauditfailing
      - {alertname: GatewayAuditFailing, eval_time: 25m, exp_alerts: []}

  - name: the audit log has failed since before the first scrape
    interval: 1m
    input_series:
      - series: gateway_audit_failures_total{job="wp-agent-gateway", instance="a"}
        values: 1x30
      - series: gateway_audit_failing{job="wp-agent-gateway", instance="a"}
        values: 1x30
    alert_rule_test:
      - alertname: GatewayAuditFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a failed to write its audit log, and refuses calls while it cannot.
              runbook: docs/runbooks.md#gatewayauditfailing

  - name: heads cannot be stored for a while, and standard output stalls briefly
    interval: 1m
    input_series:
      - series: gateway_audit_task_failing{job="wp-agent-gateway", instance="a", task="heads"}
        values: 0 1x7 0
      - series: gateway_audit_task_failing{job="wp-agent-gateway", instance="a", task="stdout"}
        values: 0x4 1 1 1 0 0
    alert_rule_test:
      - {alertname: GatewayAuditTaskFailing, eval_time: 5m, exp_alerts: []}
      - alertname: GatewayAuditTaskFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, task: heads}
            exp_annotations:
              summary: a writes its audit log, but the log's heads task is failing.
              runbook: docs/runbooks.md#gatewayaudittaskfailing
      - {alertname: GatewayAuditTaskFailing, eval_time: 9m, exp_alerts: []}

  - name: one replica keeps a broken file, and another's is mended at once
    interval: 1m
    input_series:
      - series: gateway_config_last_reload_successful{job="wp-agent-gateway", instance="a"}
        values: 1 0x5 1
      - series: gateway_config_last_reload_successful{job="wp-agent-gateway", instance="b"}
        values: 1 1 1 0 1x4
    alert_rule_test:
      - {alertname: GatewayReloadFailed, eval_time: 2m, exp_alerts: []}
      - alertname: GatewayReloadFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a refused a new configuration, and still enforces the old one.
              runbook: docs/runbooks.md#gatewayreloadfailed
      - {alertname: GatewayReloadFailed, eval_time: 7m, exp_alerts: []}

  - name: one replica has the renewed certificate, and the other gets it late
    interval: 1m
    input_series:
      - series: gateway_certificate_expiry_timestamp_seconds{job="wp-agent-gateway", instance="a"}
        values: 864300x30 7776000x5
      - series: gateway_certificate_expiry_timestamp_seconds{job="wp-agent-gateway", instance="b"}
        values: 7776000x36
    alert_rule_test:
      - {alertname: GatewayCertificateExpiring, eval_time: 15m, exp_alerts: []}
      - alertname: GatewayCertificateExpiring
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The gateway's certificate expires within 10 days, or has expired.
              runbook: docs/runbooks.md#gatewaycertificateexpiring
      - {alertname: GatewayCertificateExpiring, eval_time: 35m, exp_alerts: []}
