apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-the-gateway
  namespace: agents
spec:
  podSelector: {}
  policyTypes: [Egress]
  # Add what else agents need, such as their model's API, by address. Opening the whole
  # internet, or the ingress controller, opens the site's public address too.
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: wp-agent-gateway}
          podSelector:
            matchLabels: {app.kubernetes.io/name: wp-agent-gateway}
      ports:
        - port: 8443
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
