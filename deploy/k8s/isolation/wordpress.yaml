apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: no-agents
  namespace: wordpress
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    # The site's own pods: its database, its cache, its cron.
    - from:
        - podSelector: {}
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: wp-agent-gateway}
          podSelector:
            matchLabels: {app.kubernetes.io/name: wp-agent-gateway}
        # Visitors. Name your ingress controller's namespace.
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: ingress}
      ports:
        - port: 80
        - port: 443
        - port: 8080
