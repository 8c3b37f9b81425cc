apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gateway
  labels: {app.kubernetes.io/name: wp-agent-gateway}
spec:
  # The alerts look for job="wp-agent-gateway".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: wp-agent-gateway
      app.kubernetes.io/component: admin
  endpoints:
    - port: admin
      interval: 15s
      relabelings:
        # A replica keeps its name, but not its address.
        - {sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
