# One Service for each pod. Its name resolves even while the pod is gone; a failed lookup would stall Sentinel.
---
apiVersion: v1
kind: Service
metadata: {name: redis-0}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: redis-0}
  ports: [{port: 6379}]
---
apiVersion: v1
kind: Service
metadata: {name: redis-1}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: redis-1}
  ports: [{port: 6379}]
---
apiVersion: v1
kind: Service
metadata: {name: redis-2}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: redis-2}
  ports: [{port: 6379}]
---
apiVersion: v1
kind: Service
metadata: {name: sentinel-0}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: sentinel-0}
  ports: [{port: 26379}]
---
apiVersion: v1
kind: Service
metadata: {name: sentinel-1}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: sentinel-1}
  ports: [{port: 26379}]
---
apiVersion: v1
kind: Service
metadata: {name: sentinel-2}
spec:
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: sentinel-2}
  ports: [{port: 26379}]
