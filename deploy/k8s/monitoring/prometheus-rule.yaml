# Generated from deploy/prometheus/alerts.yaml by "make generate".
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gateway
  labels: {app.kubernetes.io/name: wp-agent-gateway}
spec:
  groups:
    - name: wp-agent-gateway.agents
      rules:
        - alert: GatewayDenialSurge
          expr: |
            sum by (site, agent) (increase(gateway_decisions_total{job="wp-agent-gateway", decision="deny",
              reason=~"capability_not_permitted|tool_not_permitted|unmapped|never_allowed|policy_denied|approval_rejected|ambiguous_request|rate_limited"
            }[10m])) > 20
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.agent }} was refused more than 20 times in 10 minutes on {{ $labels.site }}."
            runbook: docs/runbooks.md#gatewaydenialsurge

        - alert: GatewayAgentFlooding
          expr: sum by (site, agent) (increase(gateway_audit_counted_total{job="wp-agent-gateway"}[10m])) > 0
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.agent }} floods the audit log on {{ $labels.site }}, so its refusals are only counted."
            runbook: docs/runbooks.md#gatewayagentflooding

        - alert: GatewayWriteSurge
          expr: sum by (site, agent) (increase(gateway_writes_total{job="wp-agent-gateway"}[10m])) > 100
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.agent }} made more than 100 writes in 10 minutes on {{ $labels.site }}."
            runbook: docs/runbooks.md#gatewaywritesurge

        - alert: GatewayPublishingSurge
          expr: sum by (site, agent) (increase(gateway_publishes_total{job="wp-agent-gateway"}[1h])) > 20
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.agent }} published more than 20 times in an hour on {{ $labels.site }}."
            runbook: docs/runbooks.md#gatewaypublishingsurge

        - alert: GatewayBadTokens
          expr: sum(increase(gateway_decisions_total{job="wp-agent-gateway", reason="principal_unavailable"}[10m])) > 50
          labels:
            severity: warning
          annotations:
            summary: More than 50 calls in 10 minutes came without a valid token.
            runbook: docs/runbooks.md#gatewaybadtokens

        - alert: GatewayBudgetExhausted
          expr: sum by (site, agent) (increase(gateway_decisions_total{job="wp-agent-gateway", reason="budget_exhausted"}[1h])) > 0
          labels:
            severity: warning
          annotations:
            summary: "A budget refused a write of {{ $labels.agent }} on {{ $labels.site }} in the last hour."
            runbook: docs/runbooks.md#gatewaybudgetexhausted

        - alert: GatewayAgentSuspended
          expr: max by (site, agent) (gateway_agent_suspended{job="wp-agent-gateway"}) == 1
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.agent }} is suspended on {{ $labels.site }}."
            runbook: docs/runbooks.md#gatewayagentsuspended

        - alert: GatewayApprovalsWaiting
          expr: max by (site, agent) (gateway_approval_oldest_age_seconds{job="wp-agent-gateway"}) > 3600
          labels:
            severity: warning
          annotations:
            summary: "A call of {{ $labels.agent }} on {{ $labels.site }} has waited over an hour for a person."
            runbook: docs/runbooks.md#gatewayapprovalswaiting

        - alert: GatewayObserveModeLeftOn
          # The look back keeps a restart from starting the day again.
          expr: max by (site, agent) (max_over_time(gateway_agent_observing{job="wp-agent-gateway"}[15m])) == 1
          for: 1d
          labels:
            severity: warning
          annotations:
            summary: "The ceiling of {{ $labels.agent }} on {{ $labels.site }} has not been enforced for a day."
            runbook: docs/runbooks.md#gatewayobservemodelefton

        - alert: GatewayAgentUserPromoted
          expr: |
            max by (site, agent) (gateway_agent_role_exceeded{job="wp-agent-gateway"}) == 1
              or max by (site, agent) (gateway_agent_surplus{job="wp-agent-gateway"}) == 1
                and max by (site, agent) (max_over_time(gateway_agent_own_user{job="wp-agent-gateway"}[1d])) == 1
          labels:
            severity: warning
          annotations:
            summary: "The WordPress user of {{ $labels.agent }} on {{ $labels.site }} has come to hold more than its ceiling."
            runbook: docs/runbooks.md#gatewayagentuserpromoted

        - alert: GatewayTokenExpiring
          expr: (max by (site, agent) (gateway_token_expiry_timestamp_seconds{job="wp-agent-gateway"}) > 0) - time() < 5 * 86400
          labels:
            severity: warning
          annotations:
            summary: "A token of {{ $labels.agent }} on {{ $labels.site }} expires within 5 days, or has just expired."
            runbook: docs/runbooks.md#gatewaytokenexpiring

    - name: wp-agent-gateway.drip
      interval: 2m # it reads two weeks of samples
      rules:
        - alert: GatewayPublishingDrip
          # Counts days, in UTC, so that one busy day is no drip. The days overlap by two minutes:
          # otherwise a job that runs at midnight would always fall between two of them.
          expr: |
            count_over_time(
              (sum by (site, agent) (increase(gateway_publishes_total{job="wp-agent-gateway"}[1d2m])) > 0)[14d:1d]
            ) >= 7
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.agent }} published on {{ $value }} of the last 14 days on {{ $labels.site }}."
            runbook: docs/runbooks.md#gatewaypublishingdrip

    - name: wp-agent-gateway.sites
      rules:
        - alert: GatewaySiteDown
          # Here and below, the look back spans the wait for the first probe after a restart or a reload.
          expr: max by (site) (max_over_time(gateway_site_down{job="wp-agent-gateway"}[2m])) == 1
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.site }} does not answer the gateway as WordPress does."
            runbook: docs/runbooks.md#gatewaysitedown

        - alert: GatewayCredentialRejected
          expr: max by (site, user) (max_over_time(gateway_credential_rejected{job="wp-agent-gateway"}[2m])) == 1
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.site }} rejects the application password of {{ $labels.user }}."
            runbook: docs/runbooks.md#gatewaycredentialrejected

        - alert: GatewaySiteFailingCalls
          expr: |
            sum by (site) (increase(gateway_site_errors_total{job="wp-agent-gateway"}[10m])) > 10
              unless on (site) max_over_time(gateway_site_down{job="wp-agent-gateway"}[10m]) == 1
              unless on (site) max_over_time(gateway_credential_rejected{job="wp-agent-gateway"}[10m]) == 1
          for: 2m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.site }} is up, but failed more than 10 calls in 10 minutes."
            runbook: docs/runbooks.md#gatewaysitefailingcalls

    - name: wp-agent-gateway.process
      rules:
        - alert: GatewayDown
          # True also when Prometheus finds no gateway to scrape.
          expr: absent(up{job="wp-agent-gateway"} == 1)
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: No gateway answers Prometheus, so every other alert is blind.
            runbook: docs/runbooks.md#gatewaydown

        - alert: GatewayReplicaDown
          expr: max by (instance) (up{job="wp-agent-gateway"}) == 0 and on () up{job="wp-agent-gateway"} == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "The replica {{ $labels.instance }} does not answer Prometheus, though another does."
            runbook: docs/runbooks.md#gatewayreplicadown

        - alert: GatewayUnready
          expr: |
            min by (instance) (gateway_ready{job="wp-agent-gateway"}) == 0
              unless on (instance) gateway_audit_failing{job="wp-agent-gateway"} == 1
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.instance }} runs, but refuses calls."
            runbook: docs/runbooks.md#gatewayunready

        - alert: GatewayDiskLow
          expr: max by (instance) (gateway_disk_low{job="wp-agent-gateway"}) == 1
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.instance }} is running out of disk, and will refuse calls once it has none."
            runbook: docs/runbooks.md#gatewaydisklow

        - alert: GatewayAuditFailing
          # The gauge holds while the fault lasts, and the counter catches one that ends between two scrapes.
          expr: |
            max by (instance) (gateway_audit_failing{job="wp-agent-gateway"}) == 1
              or sum by (instance) (increase(gateway_audit_failures_total{job="wp-agent-gateway"}[10m])) > 0
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.instance }} failed to write its audit log, and refuses calls while it cannot."
            runbook: docs/runbooks.md#gatewayauditfailing

        - alert: GatewayAuditTaskFailing
          expr: max by (instance, task) (gateway_audit_task_failing{job="wp-agent-gateway"}) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} writes its audit log, but the log's {{ $labels.task }} task is failing."
            runbook: docs/runbooks.md#gatewayaudittaskfailing

        - alert: GatewayReloadFailed
          expr: min by (instance) (gateway_config_last_reload_successful{job="wp-agent-gateway"}) == 0
          for: 2m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} refused a new configuration, and still enforces the old one."
            runbook: docs/runbooks.md#gatewayreloadfailed

        - alert: GatewayCertificateExpiring
          expr: min(gateway_certificate_expiry_timestamp_seconds{job="wp-agent-gateway"}) - time() < 10 * 86400
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The gateway's certificate expires within 10 days, or has expired.
            runbook: docs/runbooks.md#gatewaycertificateexpiring
