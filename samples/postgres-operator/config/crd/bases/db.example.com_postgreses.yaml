apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: postgreses.db.example.com
spec:
  group: db.example.com
  names:
    kind: Postgres
    listKind: PostgresList
    plural: postgreses
    singular: postgres
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Drifted
      type: string
      jsonPath: .status.conditions[?(@.type=="Drifted")].status
    - name: Revision
      type: integer
      jsonPath: .status.deployedRelease.revision
    - name: Chart
      type: string
      jsonPath: .status.deployedRelease.chartVersion
    - name: Up-To-Date
      type: string
      jsonPath: .status.conditions[?(@.type=="UpToDate")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Postgres is a release of the postgres chart.
        type: object
        required: [spec]
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name: # It is also the release's name, which Helm limits.
                type: string
                maxLength: 53
          spec:
            description: A PostgreSQL server with one database.
            properties:
              database:
                default: app
                description: The name of the database.
                maxLength: 63
                pattern: ^[a-z][a-z0-9_]*$
                type: string
                x-kubernetes-validations:
                - message: a database cannot be renamed
                  rule: self == oldSelf
              maxConnections:
                description: How many clients can be connected at once.
                maximum: 1000
                minimum: 10
                type: integer
              size:
                default: small
                description: How much memory the server gets.
                enum:
                - small
                - medium
                - large
                type: string
              storage:
                description: The size of the disk.
                example: 1Gi
                pattern: ^[0-9]+[MGT]i$
                type: string
              version:
                description: A version such as 2.0.0, or a range such as 2.x. By default, the
                  latest.
                type: string
            required:
            - storage
            type: object
          status:
            description: The state of the release, and any drift.
            type: object
            x-kubernetes-preserve-unknown-fields: true
            # With these defaults, tools do not take a new resource for ready before its first status.
            default: {}
            properties:
              observedGeneration:
                type: integer
                format: int64
                default: -1
