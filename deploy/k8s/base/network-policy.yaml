apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: wp-agent-gateway}
  policyTypes: [Ingress]
  ingress:
    # Agents, wherever they are, and the CA.
    - ports:
        - port: 8443
    # Metrics and the console.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: 9090
