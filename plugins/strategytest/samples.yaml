# Objects as a chart renders them, with what the server would fill in.
ConfigMap:
  desired:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: shop, labels: {app: shop}}
    data: {theme: plain, "a.b": "<é> & \"quoted\"\n"}

Deployment:
  desired:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop, labels: {app: shop}}
    spec:
      replicas: 2
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers:
            - name: web
              image: shop:1.0
              args: [--port=8080, --bucket, assets]
              env: [{name: MODE, value: production}]
              ports: [{containerPort: 8080}]
  defaults:
    spec:
      revisionHistoryLimit: 10
      template:
        spec:
          restartPolicy: Always
          containers: [{imagePullPolicy: IfNotPresent, ports: [{protocol: TCP}]}]
  schema:
    fields:
      spec:
        fields:
          selector: {atomic: true}
          template:
            fields:
              spec:
                fields:
                  containers:
                    keys: [name]
                    elem:
                      fields:
                        env: {keys: [name]}
                        ports: {keys: [containerPort, protocol], elem: {fields: {protocol: {default: TCP}}}}

# A custom resource may hold anything under a familiar key, and have no namespace.
Widget:
  desired:
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: odd}
    spec:
      replicas: many
      template: [1, [2.5], {}, null]
      containers: {name: [true]}
      "a/b~c": ""
