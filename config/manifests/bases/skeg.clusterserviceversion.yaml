apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: skeg.v0.0.0
  namespace: placeholder
  annotations:
    alm-examples: "[]"
    capabilities: Seamless Upgrades
    categories: Integration & Delivery
    containerImage: controller
    description: Installs a Helm chart for each Website, and repairs drift
    operatorframework.io/suggested-namespace: skeg-system
    repository: https://github.com/skeg-operator/skeg
spec:
  displayName: Skeg
  version: 0.0.0
  maturity: alpha
  minKubeVersion: 1.30.0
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
  keywords: [helm, drift, reconciliation]
  provider:
    name: Skeg
    url: https://github.com/skeg-operator/skeg
  links:
    - name: Source and documentation
      url: https://github.com/skeg-operator/skeg
  icon:
    - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjM5NWIiLz48cGF0aCBkPSJNOCAxNGg0OGMtMiA2LTYgOS0xMiA5SDE3Yy01IDAtOC0zLTktOXoiIGZpbGw9IiNmZmYiLz48cGF0aCBkPSJNMjIgMjZoMTljLTEgMTAgMSAxOSA3IDI3LTE0LTItMjMtMTItMjYtMjd6IiBmaWxsPSIjNGZkMWM1Ii8+PC9zdmc+
      mediatype: image/svg+xml
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: true}
    - {type: AllNamespaces, supported: true}
  install:
    strategy: ""
    spec:
      deployments: null
  apiservicedefinitions: {}
  customresourcedefinitions:
    owned:
      - name: websites.demo.skeg.dev
        kind: Website
        version: v1alpha1
        displayName: Website
        description: A set of static pages served by nginx.
        resources:
          - {kind: ConfigMap, name: "", version: v1}
          - {kind: Deployment, name: "", version: v1}
          - {kind: NetworkPolicy, name: "", version: v1}
          - {kind: Service, name: "", version: v1}
          - {kind: ServiceAccount, name: "", version: v1}
        specDescriptors:
          - path: replicaCount
            displayName: Replicas
            description: The number of web servers.
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:podCount"]
          - path: pages
            displayName: Pages
            description: File names and their contents.
          - path: service.type
            displayName: Service type
            description: How the site is exposed.
          - path: service.port
            displayName: Port
            description: The Service's port.
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:number"]
          - path: networkPolicy.enabled
            displayName: Network policy
            description: Lets traffic in on the web port only, and none out.
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]
          - path: resources
            displayName: Resources
            description: Requests and limits of each web server.
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:resourceRequirements"]
        statusDescriptors:
          - path: conditions
            displayName: Conditions
            description: Whether the release is deployed, healthy and free of drift.
            x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
          - path: deployedRelease.revision
            displayName: Revision
            description: The deployed Helm revision.
            x-descriptors: ["urn:alm:descriptor:text"]
          - path: deployedRelease.chartVersion
            displayName: Chart version
            description: The version of the deployed chart.
            x-descriptors: ["urn:alm:descriptor:text"]
          - path: drift
            displayName: Drift
            description: The objects that differ from the chart now.
