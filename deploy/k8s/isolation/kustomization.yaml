# Makes the gateway the only way from agents to WordPress. It is applied by itself, since it
# restricts every pod in two namespaces of yours: "agents" and "wordpress". See docs/reference/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agents.yaml
  - wordpress.yaml
