apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: wikis.example.skeg.dev
spec:
  group: example.skeg.dev
  names: {kind: Wiki, plural: wikis}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                title: {type: string}
                team: {type: string}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
