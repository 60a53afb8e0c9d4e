---
image: skeg-operator/skeg-bundle:v0.3.0
name: skeg.v0.3.0
package: skeg
properties:
- type: olm.gvk
  value:
    group: demo.skeg.dev
    kind: Website
    version: v1alpha1
- type: olm.package
  value:
    packageName: skeg
    version: 0.3.0
- type: olm.csv.metadata
  value:
    annotations:
      alm-examples: |-
        [
          {
            "apiVersion": "demo.skeg.dev/v1alpha1",
            "kind": "Website",
            "metadata": {
              "name": "hello"
            },
            "spec": {
              "pages": {
                "index.html": "\u003c!doctype html\u003e\n\u003ctitle\u003eHello\u003c/title\u003e\n\u003ch1\u003eHello from Skeg\u003c/h1\u003e\n"
              },
              "replicaCount": 2
            }
          }
        ]
      capabilities: Seamless Upgrades
      categories: Integration & Delivery
      containerImage: skeg-operator/skeg-sample:v0.3.0
      description: Installs a Helm chart for each Website, and repairs drift
      operatorframework.io/suggested-namespace: skeg-system
      operators.operatorframework.io/builder: operator-sdk-v1.42.0
      operators.operatorframework.io/project_layout: helm.sdk.operatorframework.io/v1
      repository: https://github.com/skeg-operator/skeg
    apiServiceDefinitions: {}
    crdDescriptions:
      owned:
      - description: A set of static pages served by nginx.
        displayName: Website
        kind: Website
        name: websites.demo.skeg.dev
        resources:
        - kind: ConfigMap
          name: ""
          version: v1
        - kind: Deployment
          name: ""
          version: v1
        - kind: NetworkPolicy
          name: ""
          version: v1
        - kind: Service
          name: ""
          version: v1
        - kind: ServiceAccount
          name: ""
          version: v1
        specDescriptors:
        - description: The number of web servers.
          displayName: Replicas
          path: replicaCount
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:podCount
        - description: File names and their contents.
          displayName: Pages
          path: pages
        - description: How the site is exposed.
          displayName: Service type
          path: service.type
        - description: The Service's port.
          displayName: Port
          path: service.port
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:number
        - description: Lets traffic in on the web port only, and none out.
          displayName: Network policy
          path: networkPolicy.enabled
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
        - description: Requests and limits of each web server.
          displayName: Resources
          path: resources
          x-descriptors:
          - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
        statusDescriptors:
        - description: Whether the release is deployed, healthy and free of drift.
          displayName: Conditions
          path: conditions
          x-descriptors:
          - urn:alm:descriptor:io.kubernetes.conditions
        - description: The deployed Helm revision.
          displayName: Revision
          path: deployedRelease.revision
          x-descriptors:
          - urn:alm:descriptor:text
        - description: The version of the deployed chart.
          displayName: Chart version
          path: deployedRelease.chartVersion
          x-descriptors:
          - urn:alm:descriptor:text
        - description: The objects that differ from the chart now.
          displayName: Drift
          path: drift
        version: v1alpha1
    description: |
      Skeg is a Helm-based operator that keeps what it installs the way the chart declares it. This
      package runs its sample chart: each `Website` becomes a Helm release of nginx, serving the pages
      in the resource's spec.

      ## Drift

      A change made by hand is noticed at once, and judged by a strategy chosen for each kind.

      | Objects | Strategy | Effect |
      |---|---|---|
      | Deployment | `spec-hash` | You may scale it. Any other edit is reverted. |
      | Service, ServiceAccount | `semantic` | Declared fields are reverted. What others add stays. |
      | ConfigMap, NetworkPolicy | `dry-run-hash` | Nothing may differ from the chart. |

      The `Ready` and `Drifted` conditions, events and Prometheus metrics say what changed, and who
      changed it. Annotate a Website with `skeg.dev/paused: "true"` to stop upgrades and repairs.

      ## Settings

      Set these in the Subscription's `spec.config.env`.

      | Variable | Meaning |
      |---|---|
      | `SKEG_MAX_DRIFT_MODE` | `warn` reports drift and leaves it; `disabled` does not look for it. |
      | `RELATED_IMAGE_WEB` | The web server's image. |

      ## Upgrades and removal

      An upgrade of the operator restarts no Website, unless it brings a chart that changes the pods.
      Delete every Website before you remove the operator, which has to uninstall their releases.
    displayName: Skeg
    installModes:
    - supported: true
      type: OwnNamespace
    - supported: true
      type: SingleNamespace
    - supported: true
      type: MultiNamespace
    - supported: true
      type: AllNamespaces
    keywords:
    - helm
    - drift
    - reconciliation
    links:
    - name: Source and documentation
      url: https://github.com/skeg-operator/skeg
    maturity: alpha
    minKubeVersion: 1.30.0
    provider:
      name: Skeg
      url: https://github.com/skeg-operator/skeg
relatedImages:
- image: docker.io/nginxinc/nginx-unprivileged:1.28-alpine
  name: web
- image: skeg-operator/skeg-bundle:v0.3.0
  name: ""
- image: skeg-operator/skeg-sample:v0.3.0
  name: ""
schema: olm.bundle
