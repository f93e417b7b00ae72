apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 4646}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/component: gateway}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "4646"
        prometheus.io/path: /metrics
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: gateway}
      containers:
        - name: gateway
          image: steppe
          args: [gateway]
          env:
            - name: STEPPE_SCHEDULERS
              valueFrom: {configMapKeyRef: {name: steppe, key: STEPPE_SCHEDULERS}}
            - name: STEPPE_CLUSTER_SECRET
              valueFrom: {secretKeyRef: {name: steppe, key: STEPPE_CLUSTER_SECRET}}
          ports:
            - {name: http, containerPort: 4646}
          startupProbe:
            httpGet: {path: /internal/ping, port: http}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /internal/ping, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          # Ready while it reaches a healthy scheduler. Slow to say no, so that a failover does not take every gateway out.
          readinessProbe:
            httpGet: {path: /v1/agent/health, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 15
          # Keeps serving until the Service has stopped sending to it.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: gateway}
