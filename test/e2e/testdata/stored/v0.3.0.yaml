# Captured from Skeg v0.3.0 by TestWhatEarlierReleasesStoredIsOpened. The key and the passwords protect nothing.
---
apiVersion: test.skeg.dev/v1
kind: Heirloom
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 2
  name: main
  namespace: stored-v0-3-0
spec:
  generation: second
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:17:30Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:17:32Z"
    message: ""
    observedGeneration: 2
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:17:32Z"
    message: ""
    observedGeneration: 2
    reason: Current
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  deployedRelease:
    chartVersion: 1.0.0
    manifest: |
      ---
      # Source: heirloom/templates/objects.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: vault
      ---
      # Source: heirloom/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: gateway
      data:
        upstream: none
        generation: second
      ---
      # Source: heirloom/templates/objects.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        replicas: 0
        selector:
          matchLabels:
            run: api
        template:
          metadata:
            labels:
              run: api
          spec:
            containers:
            - args:
              - --region=***
              image: app:1
              name: server
    name: main
    revision: 2
  observedGeneration: 2
  operator:
    configMap: skeg-operator-46e16c2536
    namespace: stored-v0-3-0
---
apiVersion: v1
data:
  key: FunGLNVtIM0DKiaJsVyjhXbxpwzVFLumhnOeu/z/36I=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4VlhYUGlOaFQ5S3hyMUZiSzJXZGppbVgwQWJ6QW1nWlNQK0d2WjZjaVNzQVd5N0xGa0NPemt2M2RrQXFGdE9uMW8vV1FkU2ZlY2N5WGQreE1LbEZOb3d4d3hBVnVRaVUwQjdaOXd3eXFwZmllMDVNV1JFbWhEeTdCNmJkTnFkOHlWWmRqbUY3dGozUFY3ZmN2bzk0MStERnVRbzMvYllOMlp2YysvOXJxV1plb05oSEtxbXFYTlFPS0tsWW9WQXRyd3VVd3JSQ2pBUlY3cVJiQUZwVUtxbHRDR1Y0clhGc1FacXBTV20xT0ZDRkpJLzc4WnlpaXJlRkhrc0FYM3RKTG53T2FkY1dmOGpXNlZVZENFQXNVR3FJd0NxWXFLRWxCUlRwR2s4ZzdjRTZhWVNBRlQ0RkRVbklENlRhSEthSDRIV3hDVnpMK3k3QzB0amhkNEIyMVJjOTZDaXVZbFI0cEthSCsvS3J5Q240cGtTN0dTZDBlVWM2MnVjUUpwUnlyUFdWaFI2RXZpREhxL0xZY3lzZm9WQ1FlcEo2SVhqdzNZcytWdmNlNGJIaHZVejdrdjQyQjBpcGZkcHlnd09lNE1zOGg2VGowUlp5UjRNVHcyN0cvbVpZWmRIc1RoNUlTQ2Z2M0VodFowWGxZbzZPNmUySEFWQjdOakhNNGZrc0Ezb21DUkVmZSs1N0JCbXVRakZhK0tsT1FqTXhuUEgySjNaRVNyNHNGemhvY29uSjJJMVQvRzM0cVVkbVFhdTF4NHptUVhoWXRNYThUdTZJUTdaSS96T2ZPYzdCZ0YzZDA4ZURrZzl6NmRycngwNHd6WmJMdmdTVDR0My8xcXJZVjZYQm9QVVRncy9kdy9Zb3Z2azIyUmt1MzlBN0o0cmZubVZyK09jeTVXd2VqZzVDWW43cWpoZlVxTDFITzdXUkk4OXp5WFpNVDFPMUc0dTlWdDR2SE13TG1mSmF1ejdzVHQ3MUhIUDNqT3hKb3V2ZFRqTTQ1RlhFYldNL09jN2pJT1huZ1V6dmpqVHNmMVQ5Z2RiZVBsZ0pGd2VDTGpDWThDZzNuanc4WC9DYnYrVnZ1UHc4eUl3MGtkQlMvTnVXZ3N5ZnQxdlBUU1RXaG9MU0lPdWh6bkkrUHRUTDdRNDZEMjg1RWtnWDk2ekFsUGN2OFloWXN5c1Q0M2V4Nlhobkx5MFFINU1jZGlwdkdlNTQ0T2VEemQzK1puNGZxSHhPMTNrOEN2eWFCVWNiaklibkpRYXoxUGJKaGhkL2VBTzBNZW5ScjhHSWREaVlKWmhrOUZPaDBVcVRlZThjVDF0OFR0SDV2Y09vTTBDVVpHWkdYVEtKandaRHp0ZVdOMUpNRlpCenI3TXVMQVBDVHV5SWdidmtIcXVYODVJNDA1US9uUE1RYWEreEFIMCtZZW5tUE05b2xZWkVqblROemd6aUI5WEY0OW5lSndZc1doOTNDWk8rL2xLZ3JJMmZONDBKdk9pL1IyUGdvblFuc09qcDU2RENjOGJ1NmMrZWZ6RUcrNGZrL0xDWEhTcjEvaDY0OFczQ05lNnlkK2Z2TVNaelJIbDlHRzhjdVVMbHlGMkxCVVY2dVVDbHFodDBJa0tTNEVnUzFZMGZTTWJGRFZGa1dsTWwxUmNpVFloa29GYmRodXQ5ZmlGN0FzNmdwVEcxeUszYWVQYThwYXZOY25HK3pOdGRneFFXeXdwTGlpYWkwdTVkTmVDd0IwZGJMQkh0VmNyY1VWTFpHVWg2SWlOb2o5WVlVdExoUExGSkVadTJ2eC80aHhtcHhNVWZtaG5oUXBla0RIRzBWMUtWVkZVVzREVVFpcWtmZGMydUNjeXYrbURaV2wvUFF1OEZ2VGVYSXFQczRZS3RsYXlKTGlCcXRveVJsRzBnYUdIa3JLS1ZaRjFjd0JrQ09GczBlVVVDNXQ4TE9xR3pMMnFpY3Z3aTRyYjRuMHh6L2NCY0NWV1grNEVBb3hRU3Q1aFFCb3Z3bVZ0TnJUNmgwSGdPVW9iUnlVdG5tTG95cVZOdmkraHUzMitVWit2ZDdITmZ5eEZyZTkxV28xZlUyV0NPdm1kbTZoN2IzUjdyUU4rUHBIQUFBQS8vOFp5MWlvYUFnQUFBPT0=
  skeg.dev.masked: H4sIAAAAAAAA/4pWisp1q/QJNy1LzgvKV4oFBAAA///fFQ1QEAAAAA==
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"3592430c39642f1037e56e3189f3abd7072b6a8eee2c321e806e6e46f1f7654f","chartFiles":"3592430c39642f1037e56e3189f3abd7072b6a8eee2c321e806e6e46f1f7654f","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-v0-3-0/secrets/vault"},{"path":"/api/v1/namespaces/stored-v0-3-0/services/upstream","missing":true}],"data":{"credentials":["stored-v0-3-0/vault"]}}'
  labels:
    createdAt: "1798748252"
    name: main
    owner: helm
    skeg.dev/recipe: 3592430c39642f1037e56e3189f3abd7
    skeg.dev/seal: 92359eb1de721ff932bd88e9a5b2aec9
    status: deployed
    version: "2"
  name: sh.helm.release.v1.main.v2
  namespace: stored-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: 0910f51f-4477-4202-9c3c-0de3cab85a59
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: ZVBrc2lsb21nY1ZG
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-3-0
    skeg.dev/spec-hash: v1:123063a166b3e4d12650ff2815ef2aa7:3417a2d2eef6ff97c872fef2b0dc73f7
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: vault
  namespace: stored-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: 0910f51f-4477-4202-9c3c-0de3cab85a59
type: Opaque
---
apiVersion: v1
data:
  generation: second
  upstream: none
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-3-0
    skeg.dev/spec-hash: v1:e8ca52c0d4b2d8643d09422e2ec632e3:5c2a70de3794039d6770cd416477661a
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: gateway
  namespace: stored-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: 0910f51f-4477-4202-9c3c-0de3cab85a59
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-3-0
    skeg.dev/spec-hash: v1:5b61a88be2a747904f61900ba4c96ac0:94a06c92b7628d79a520691af2f2592c
  generation: 2
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: api
  namespace: stored-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: 0910f51f-4477-4202-9c3c-0de3cab85a59
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: api
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: api
    spec:
      containers:
      - args:
        - --region=far-north
        image: app:1
        imagePullPolicy: IfNotPresent
        name: server
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    lastUpdateTime: "2026-12-31T20:17:31Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    lastUpdateTime: "2026-12-31T20:17:31Z"
    message: ReplicaSet "api-54f869b65b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
