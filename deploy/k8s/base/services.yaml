# The load balancer must pass TCP through: the gateway ends TLS, and answers the CA's challenge on 443.
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  type: LoadBalancer
  # Keeps the caller's address.
  externalTrafficPolicy: Local
  selector: {app.kubernetes.io/name: wp-agent-gateway}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway-admin
  labels: {app.kubernetes.io/component: admin}
spec:
  clusterIP: None
  # An unready replica's metrics say why.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: wp-agent-gateway}
  ports:
    - {name: admin, port: 9090, targetPort: admin}
