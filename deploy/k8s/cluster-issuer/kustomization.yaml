# Mounts the pod's service account token, with which the gateway fetches the cluster's keys. See docs/reference/tokens.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: StatefulSet, name: gateway}
    patch: |
      - {op: replace, path: /spec/template/spec/automountServiceAccountToken, value: true}
