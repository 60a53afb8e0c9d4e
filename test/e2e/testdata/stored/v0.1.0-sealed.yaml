# Captured from Skeg v0.1.0-sealed by TestWhatEarlierReleasesStoredIsOpened. The key and the password protect nothing.
---
apiVersion: test.skeg.dev/v1
kind: Heirloom
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 2
  name: main
  namespace: stored-v0-1-0-sealed
spec:
  generation: second
status:
  conditions:
  - lastTransitionTime: "2026-12-25T18:39:16Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-25T18:39:16Z"
    message: ""
    observedGeneration: 2
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T18:39:16Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-25T18:39:16Z"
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
---
apiVersion: v1
data:
  key: bX7sMklAVW1Aw7LAKbWLG5BNWUYV5lLEVuoqsdEMMeo=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-v0-1-0-sealed
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4VlhYUGlOaFQ5S3hyMUZiSzJLV3p3ekQ2QU54aVRRTXBIL0xYc2RHUkoyQUpaOWxneUJIYjJ2M2RrQXFGdE9uMW8vV1FkU2ZlY2N5WGQrd01LbEZOb3d4d3hBVnVRaVUwQjdSOXd3eXFwZmllMDVNV1JFbWhEeTdCNmJkTnFXOTJWZVc5MytyYlp1K3Rhdlh2VDZ2ZnVZOWlDSFAzN2hudWo5L20rMysxMjlRWkNPVlhOMG1ZZ2NjVkt4UW9CYmZoU3BoVWlGT0FpTC9VaTJJSlNJVlZMYU1NcnhjOFd4Qm1xbEphYlU0VUlVa2ovdnhuS0tLdDRVZVN3QmZlMGt1ZkE1cDF4Wi95TmJwVlIwSVFDeFFhb2pBS3Bpb29TVUZGT2thVHlEandRcHBoSUFWUGdVTlNjZ1BwTm9jcG9mZ2RiRUpYTXY3THNMUzJPRjNnSGJWRnozb0tLNWlWSGlrcG9mN3NxdklLZmltUkxzWkozUjVSenJhNXhBbWxIS3M5WldGSG9TK0lNZXI4dGh6S3graFVKQjZrbm9sZVBEZGlMNVc5eDdoc2VHOVF2dVMvallIU0tsOTNuS0RBNTdneXp5SHBKUFJGbkpIZzFQRGJzYitabGhsMGV4T0hraElKKy9jeUcxblJlVmlqbzdwN1pjQlVIczJNY3poK1R3RGVpWUpFUjk2SG5zRUdhNUNNVnI0cVU1Q016R2M4ZlkzZGtSS3ZpMFhPR2h5aWNuWWpWUDhaZmk1UjJaQnE3WEhqT1pCZUZpMHhyeE83b2hEdGtqL001ODV6c0dBWGQzVHg0UFNEM0laMnV2SFRqRE5sc3UrQkpQaTNmL1dxdGhYcGFHbzlST0N6OTNEOWlpKytUYlpHUzdjTWpzbml0K2VaV3Y0NXpMbGJCNk9Ea0ppZnVxT0Y5VG92VWM3dFpFcnowUEpka3hQVTdVYmk3MVczaThjekF1WjhscTdQdXhPM3ZVY2MvZU03RW1pNjkxT016amtWY1J0WUw4NXp1TWc1ZWVSVE8rTk5PeC9WUDJCMXQ0K1dBa1hCNEl1TUpqd0tEZWVQRHhmOEp1LzVXKzQvRHpJakRTUjBGcjgyNWFDekorM1c4OU5KTmFHZ3RJZzY2SE9jajQrMU1QdFBqb1BiemtTU0JmM3JLQ1U5eS94aUZpekt4Zm0zMlBDME41ZVNqQS9KampzVk00ejNQSFIzd2VMcS96Yy9DOVErSjIrOG1nVitUUWFuaWNKSGQ1S0RXZXA3Wk1NUHU3aEYzaGp3Nk5mZ3hEb2NTQmJNTW40cDBPaWhTYnp6amlldHZpZHMvTnJsMUJta1NqSXpJeXFaUk1PSEplTnJ6eHVwSWdyTU9kUFpseElGNVNOeVJFVGQ4ZzlSei8zSkdHbk9HOHA5akREVDNJUTZtelQwOHg1anRFN0hJa002WnVNR2RRZnEwdkhvNnhlSEVpa1B2OFRKMzNzdFZGSkN6NS9HZ041MFg2ZTE4RkU2RTlod2NQZlVVVG5qYzNEbnp6K2NoM25EOW5wWVQ0cVJmdnNDZjMxdHdqM2l0bi9qNXpVdWMwUnhkUmh2R0wxTzZjQlZpdzFKZHJWSXFhSVhlQ3BHa3VCQUV0bUJGMHpPeVFWVmJGSlhLZEVYSmtXQWJLaFcwWWJ2ZFhvdGZ3TEtvSzB4dGNDbDJuejZ1S1d2eFhwOXNzRGZYWXNjRXNjR1M0b3FxdGJpVVQzc3RBTkRWeVFaN1ZITzFGbGUwUkZJZWlvclk0TVhxTHVkaXNTTW1VY1FvcDJ2eC80aHhtcHhNVWZtaG5oUXBla0RIRzBWMUtWVkZVVzREVVFpcWtmZGMydUNjeXYrbURaV2wvUFF1OEd2VGVYSXFQczRZS3RsYXlKTGlCcXRveVJsRzBnYUdIa3JLS1ZaRjFjd0JrQ09Gc3llVVVDNXQ4S09xR3pMMlUwOWVoRjFXM2hMcGozKzRDNEFycy81d0lSUmlnbGJ5Q2dIUWZoTXFhYlduMVRzT0FNdFIyamdvYmZNV1IxVXFiZkJ0RGR2dDg0MzhjcjJQYS9oOUxXNTdxOVZxK3Bvc0VkYk43ZHhDMjN1amJiYU50cVNJNjViOVJ3QUFBUC8vcmM0U09tOElBQUE9
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"3592430c39642f1037e56e3189f3abd7072b6a8eee2c321e806e6e46f1f7654f","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-v0-1-0-sealed/secrets/vault"},{"path":"/api/v1/namespaces/stored-v0-1-0-sealed/services/upstream","missing":true}]}'
  labels:
    createdAt: "1798223956"
    name: main
    owner: helm
    skeg.dev/recipe: 3592430c39642f1037e56e3189f3abd7
    skeg.dev/seal: e494f05fcff6146cad4fd0dc30bd3f31
    status: deployed
    version: "2"
  name: sh.helm.release.v1.main.v2
  namespace: stored-v0-1-0-sealed
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: d37275a8-be45-47b3-ab11-41939b3cc172
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: U25SQnRkd1dtd0pM
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0-sealed
    skeg.dev/spec-hash: v1:1addb3d26cc7bd70dac85c9bc32283f9:49bdf34882da5217c0c4ed1a48206e10
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: vault
  namespace: stored-v0-1-0-sealed
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: d37275a8-be45-47b3-ab11-41939b3cc172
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
    meta.helm.sh/release-namespace: stored-v0-1-0-sealed
    skeg.dev/spec-hash: v1:0e85d43c2cebe43116fa25b1251e8053:c6e93381f3dc330d288e5e1cb4348933
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: gateway
  namespace: stored-v0-1-0-sealed
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: d37275a8-be45-47b3-ab11-41939b3cc172
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0-sealed
    skeg.dev/spec-hash: v1:3c8e4612246180317e1abe04fee5109e:caeb242fe7804f18e027c865f8693281
  generation: 2
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: api
  namespace: stored-v0-1-0-sealed
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: d37275a8-be45-47b3-ab11-41939b3cc172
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
  - lastTransitionTime: "2026-12-25T18:39:16Z"
    lastUpdateTime: "2026-12-25T18:39:16Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T18:39:16Z"
    lastUpdateTime: "2026-12-25T18:39:16Z"
    message: ReplicaSet "api-54f869b65b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
