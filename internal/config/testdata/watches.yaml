- group: demo.skeg.dev
  version: v1alpha1
  kind: Shop
  chart: chart
  watchDependentResources: false
  reconcilePeriod: 90s
  dryRunOption: server
  selector:
    matchLabels:
      Tier: Gold
    matchExpressions:
      - key: zone
        operator: NotIn
        values: [a, b]
  overrideValues:
    image.pullPolicy: Always
  maxHistory: 3
  confine: true
  adopt: true
  serviceAccountName: deployer
  releaseNamespace: shops
  upgrade:
    crds: update
    retries: 0
  valuesFrom:
    - kind: Secret
      nameFrom: spec.storageSecret
      key: bucket
      targetPath: oidc.bucket
      optional: true
    - kind: ConfigMap
      name: defaults
  drift:
    strategy: dry-run-hash
    mode: warn
    rules:
      - match:
          group: apps
          kind: Deployment
          name: "*-web"
          namespace: shop
          selector:
            matchLabels:
              app: web
        strategy: spec-hash
        options:
          replicas: enforce
        mode: disabled
        onImmutable: recreate
        ignore:
          - path: /spec/template/spec/containers/[name=web]/resources
            manager: vpa-updater
