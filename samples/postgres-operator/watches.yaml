- group: db.example.com
  version: v1alpha1
  kind: Postgres
  chart: helm-charts/postgres
  helm: 4
  confine: true
  versionFrom: spec.version
  values:
    database: ${spec.database}
    storage: ${spec.storage}
    maxConnections: ${spec.maxConnections}
    memory: "${ {'small': '256Mi', 'medium': '1Gi', 'large': '4Gi'}[spec.size] }"
  outputs:
    host: {match: {kind: Service}, value: "object.metadata.name + '.' + object.metadata.namespace + '.svc'"}
    port: {match: {kind: Service}, value: "object.spec.ports[0].port"}
    secret: {match: {kind: Secret}, value: object.metadata.name}
  briefStatus: true
  upgrade:
    from: "2.x || 3.x"
    test: true
    hookTimeout: 10m
    onUnhealthy: rollback
  rollout:
    first: {matchLabels: {tier: canary}}
  relatedImages: # The operator's variables of these names replace the images. skeg-sdk keeps the list.
    RELATED_IMAGE_POSTGRES_POSTGRES: docker.io/library/postgres:18.1
  olderCharts:
  - chart: helm-charts/postgres-1.0.0
    upgrade: {from: "1.x"}
    values:
      database: ${spec.database}
      storage: ${spec.storage}
      maxConnections: ${spec.maxConnections}
      memory: "${ {'small': '256Mi', 'medium': '1Gi', 'large': '4Gi'}[spec.size] }"
  - chart: helm-charts/postgres-2.0.0
    upgrade: {from: "1.x || 2.x"}
    values:
      database: ${spec.database}
      storage: ${spec.storage}
      maxConnections: ${spec.maxConnections}
      memory: "${ {'small': '256Mi', 'medium': '1Gi', 'large': '4Gi'}[spec.size] }"
