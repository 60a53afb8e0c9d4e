apiVersion: v1
kind: Namespace
metadata:
  name: skeg-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
