apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: shelving.stock.example.com
spec:
  group: stock.example.com
  scope: Namespaced
  names: {kind: Shelf, plural: shelving}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
