# What skeg-sdk last derived from the chart, to compare its next version with. Do not edit.
schema:
  properties:
    metadata:
      properties:
        name:
          maxLength: 53
          type: string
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
          description: A version such as 2.0.0, or a range such as 2.x. By default,
            the latest.
          type: string
      required:
      - storage
      type: object
  required:
  - spec
values:
  database: string
  image: string
  maxConnections: number
  memory: string
  storage: string
version: 3.0.0
