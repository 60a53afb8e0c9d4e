apiVersion: v1
kind: Service
metadata:
  name: metrics
  namespace: system
  labels:
    app.kubernetes.io/name: postgres-operator
    control-plane: controller-manager
spec:
  selector:
    app.kubernetes.io/name: postgres-operator
    control-plane: controller-manager
  ports:
  - name: https
    port: 8443
    targetPort: metrics
