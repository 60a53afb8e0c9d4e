apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.demo.skeg.dev
spec:
  group: demo.skeg.dev
  names:
    kind: Website
    listKind: WebsiteList
    plural: websites
    singular: website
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
        - name: Rollout
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=="UpToDate")].reason
        - name: Message
          type: string
          priority: 1
          jsonPath: .status.conditions[?(@.type=="Ready")].message
      schema:
        openAPIV3Schema:
          description: Website is a set of static pages served by nginx.
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z][-a-z0-9]{0,52}$')
              message: the name is used for a Helm release and a Service, so it must start with a letter, and have no dots and at most 53 characters
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Values for the chart. What is left out takes the chart's default.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                replicaCount:
                  description: The number of web servers.
                  type: integer
                  format: int32
                  minimum: 0
                pages:
                  description: File names and their contents.
                  type: object
                  additionalProperties:
                    type: string
                service:
                  description: How the site is reached.
                  type: object
                  properties:
                    type:
                      description: The Service's type.
                      type: string
                      enum: [ClusterIP, NodePort, LoadBalancer]
                    port:
                      description: The Service's port.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 65535
                networkPolicy:
                  description: Which traffic is allowed.
                  type: object
                  properties:
                    enabled:
                      description: Lets traffic in on the web port only, and none out.
                      type: boolean
                resources:
                  description: Requests and limits of each web server.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              description: The release, its health and its drift, as the operator last saw them.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              # With these defaults, tools do not take a new Website for ready before its first status.
              default: {}
              properties:
                observedGeneration:
                  description: The generation that the status is about, or -1 before there is one.
                  type: integer
                  format: int64
                  default: -1
