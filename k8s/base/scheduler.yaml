apiVersion: v1
kind: Service
metadata:
  name: scheduler
spec:
  clusterIP: None
  # Schedulers must find each other before they are ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: scheduler}
  ports:
    - {name: http, port: 4647}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scheduler
spec:
  serviceName: scheduler
  replicas: 2
  podManagementPolicy: Parallel
  # Lets DNS learn a new pod's address before the next pod goes.
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/component: scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/component: scheduler}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "4647"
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
            matchLabels: {app.kubernetes.io/component: scheduler}
      containers:
        # On SIGTERM a leader finishes its batch and gives up its lease, so the other takes over at once.
        - name: scheduler
          image: steppe
          args: [scheduler, --data-dir, /var/lib/steppe, --advertise, $(POD_NAME).scheduler]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: STEPPE_REDIS
              valueFrom: {configMapKeyRef: {name: steppe, key: STEPPE_REDIS}}
            - name: STEPPE_REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: steppe, key: STEPPE_REDIS_PASSWORD}}
            - name: STEPPE_CLUSTER_SECRET
              valueFrom: {secretKeyRef: {name: steppe, key: STEPPE_CLUSTER_SECRET}}
            - name: STEPPE_JOIN_TOKEN
              valueFrom: {secretKeyRef: {name: steppe, key: STEPPE_JOIN_TOKEN}}
          ports:
            - {name: http, containerPort: 4647}
          startupProbe:
            httpGet: {path: /internal/ping, port: http}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /internal/ping, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          # Ready once it has caught up with the journal and knows the leader.
          readinessProbe:
            httpGet: {path: /v1/agent/health, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/steppe}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  # Holds the snapshot that a scheduler rescues if Redis ever loses data.
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: scheduler}
