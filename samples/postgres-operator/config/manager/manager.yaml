apiVersion: v1
kind: Namespace
metadata:
  name: system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    app.kubernetes.io/name: postgres-operator
    control-plane: controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: postgres-operator
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postgres-operator
        control-plane: controller-manager
    spec:
      serviceAccountName: controller-manager
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: controller # The Makefile puts IMG here.
        args:
        - --leader-elect
        - --leader-election-id=postgres-operator
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8443
        - --metrics-secure
        - --metrics-require-rbac
        env:
        # OLM sets this annotation. Without it the operator watches every namespace.
        - name: WATCH_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['olm.targetNamespaces']
        # An admin can put a policy into this ConfigMap. It need not exist.
        - name: SKEG_POLICY_CONFIGMAP
          value: postgres-operator-policy
        ports:
        - name: probes
          containerPort: 8081
        - name: metrics
          containerPort: 8443
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          initialDelaySeconds: 15
          periodSeconds: 20
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
        # The strategy programs count towards the limit too.
        resources:
          requests:
            cpu: 10m
            memory: 128Mi
          limits:
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: tmp # For the sockets of the strategy programs.
          mountPath: /tmp
      volumes:
      - name: tmp
        emptyDir: {}
