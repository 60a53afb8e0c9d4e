apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata:
  name: skeg
spec:
  namespace: skeg-system
  serviceAccount:
    name: skeg-installer
  source:
    sourceType: Catalog
    catalog:
      packageName: skeg
      channels: [stable]
      selector:
        matchLabels:
          olm.operatorframework.io/metadata.name: skeg
