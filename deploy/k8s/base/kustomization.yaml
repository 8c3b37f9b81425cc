# What ../single and ../replicas share. Each adds the ConfigMap and the Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wp-agent-gateway
resources:
  - namespace.yaml
  - statefulset.yaml
  - services.yaml
  - disruption-budget.yaml
  - network-policy.yaml
labels:
  - pairs: {app.kubernetes.io/name: wp-agent-gateway}
    includeSelectors: false
