apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: null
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
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drifted
      type: string
    - jsonPath: .status.deployedRelease.revision
      name: Revision
      type: integer
    - jsonPath: .status.deployedRelease.chartVersion
      name: Chart
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].status
      name: Up-To-Date
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="UpToDate")].reason
      name: Rollout
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Website is a set of static pages served by nginx.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Values for the chart. What is left out takes the chart's
              default.
            properties:
              networkPolicy:
                description: Which traffic is allowed.
                properties:
                  enabled:
                    description: Lets traffic in on the web port only, and none out.
                    type: boolean
                type: object
              pages:
                additionalProperties:
                  type: string
                description: File names and their contents.
                type: object
              replicaCount:
                description: The number of web servers.
                format: int32
                minimum: 0
                type: integer
              resources:
                description: Requests and limits of each web server.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              service:
                description: How the site is reached.
                properties:
                  port:
                    description: The Service's port.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    description: The Service's type.
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default: {}
            description: The release, its health and its drift, as the operator last
              saw them.
            properties:
              observedGeneration:
                default: -1
                description: The generation that the status is about, or -1 before
                  there is one.
                format: int64
                type: integer
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-validations:
        - message: the name is used for a Helm release and a Service, so it must start
            with a letter, and have no dots and at most 53 characters
          rule: self.metadata.name.matches('^[a-z][-a-z0-9]{0,52}$')
    served: true
    storage: true
    subresources:
      status: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null
