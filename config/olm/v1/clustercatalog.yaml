apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  name: skeg
spec:
  source:
    type: Image
    image:
      ref: skeg-operator/skeg-catalog:v0.3.0
