# The tests do not apply this file to a cluster. Set the image, then:
#   kubectl create secret generic cordon --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cordon
spec:
  selector:
    matchLabels: {app: cordon}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: cordon}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set CORDON_* variables of its own, after the Service's name.
      enableServiceLinks: false
      # More than --drain, --request-timeout and twice --read-timeout together.
      terminationGracePeriodSeconds: 120
      containers:
        - name: cordon
          image: registry.example.com/cordon:latest
          args:
            - serve
            - --listen=:8787
            - --max-bytes=8MiB
            - --drain=5s
            - --read-timeout=20s
            - --request-timeout=60s
          env:
            - name: CORDON_TOKEN
              valueFrom:
                secretKeyRef: {name: cordon, key: token}
            - {name: GOMEMLIMIT, value: 1600MiB}
          ports:
            - {name: http, containerPort: 8787}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: cordon
spec:
  selector: {app: cordon}
  ports:
    - {name: http, port: 8787, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cordon
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cordon}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
