# One replica, with all state on its volume. See docs/reference/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: wp-agent-gateway
resources:
  - ../base
# With the Prometheus Operator:
# components: [../monitoring]
images:
  - {name: wp-agent-gateway, newName: registry.example.com/wp-agent-gateway, newTag: dev}
configMapGenerator:
  - name: gateway
    files: [gateway.yaml]
    # Under a fixed name, a change reaches the running pods, which reload it.
    options: {disableNameSuffixHash: true}
secretGenerator:
  # A changed secret gets a new name, which restarts the pods.
  - name: gateway
    files: [wordpress.secret, state.secret]
