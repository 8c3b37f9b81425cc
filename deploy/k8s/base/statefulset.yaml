apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
spec:
  replicas: 1
  serviceName: gateway-admin
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: wp-agent-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: wp-agent-gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Covers limits.drain_delay, limits.site_timeout and 5 s, with time left to flush the audit log.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # The default would open every state file to the group at each start.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: wp-agent-gateway
          ports:
            - {name: https, containerPort: 8443}
            - {name: admin, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            # The CA's challenge comes through the Service, so a pod must be in it before it has a certificate.
            httpGet: {path: "/readyz?exclude=certificate", port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          env:
            - {name: GOMEMLIMIT, value: 800MiB}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/wp-agent-gateway, readOnly: true}
            # The volume's root belongs to root and the group, so state.dir is a directory below it.
            - {name: data, mountPath: /var/lib/wp-agent-gateway}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: gateway}
              - secret: {name: gateway}
        # For SQLite's temporary files.
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
