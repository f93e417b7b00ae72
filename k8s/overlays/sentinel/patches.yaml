apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  replicas: 3
  minReadySeconds: 10
  template:
    spec:
      containers:
        - name: redis
          command: [sh, /scripts/join-redis.sh]
          # A replica is ready once it is in step, so that a rolling restart never leaves the primary alone.
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli -e ping && redis-cli info replication | grep -E 'role:master|link_status:up'"]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scheduler
spec:
  template:
    spec:
      containers:
        - name: scheduler
          env:
            - name: STEPPE_REDIS_SENTINEL_PASSWORD
              valueFrom: {secretKeyRef: {name: steppe, key: STEPPE_REDIS_PASSWORD}}
