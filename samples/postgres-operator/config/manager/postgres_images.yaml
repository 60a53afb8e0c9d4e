# The chart's images, for the bundle's relatedImages. `skeg-sdk edit --rbac` rewrites this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
spec:
  template:
    spec:
      containers:
      - name: manager
        env:
        - name: RELATED_IMAGE_POSTGRES_POSTGRES
          value: docker.io/library/postgres:18.1
