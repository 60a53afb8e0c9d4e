# Captured from Skeg v0.1.0 by TestWhatEarlierReleasesStoredIsOpenedWithoutAWrite. The key and the password protect nothing.
---
apiVersion: test.skeg.dev/v1
kind: Heirloom
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 2
  name: main
  namespace: stored-v0-1-0
spec:
  generation: second
status:
  conditions:
  - lastTransitionTime: "2026-12-25T12:14:31Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-25T12:15:13Z"
    message: ""
    observedGeneration: 2
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T12:14:56Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-25T12:14:56Z"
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
        upstream: upstream.test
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
  key: txvAoNP0myJyBKzMOQ+oPbxsAvxxT20gvxh2//F0zBI=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-v0-1-0
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ5VjM1T2lPQkRIL3hVcTk2b3U0T2l1Vk8yRHNpT2lvM1ArR0g2dFcxY2hSTWlZQklvRUhkeWEvLzBxT0RyZTNkeSszUEZFdnAxT2Y3cVRkSDRDRGhrR0ZtQ1FjTkFDaE85eVlQMEVPMUlLK1VlQ0M1clhPQUVXTUhXejN6Yk10dG5iR0tabDNGbmR1MDcvUzMvd1pkRHRmNGxBQzFENFM0ZWVwWGM3ZlgyZ0crYmRaME01SkpoaTJVeHRCZ0tWcEpBazU4QUNUMFZhd2dScktHZUZtZ1JhUUVnb0t3RXNjQTN4MmdJb2c2VlV1QXhMbUVBSjFmOWJRaGttSmMxekJscmdnRXR4WHRqbzZCMzlIK0UyR2RhYXBiUjhwOGtNYTBMbUpVNjBFbE1NQlJZZDdUNGhrdkJVSTFJNzVoVk50T3FOVUdhWWRVQUx3SUo0MXlnSFU4SFJITzJCeFN0S1cwQmlWbEFvc1FEVzl5dmhWZnlVeDg4WVNkR3BJYU9LcnNrRTRLNlFycjB5dzhBVGlUM3MvNzRlaWRnY2xFa3dURjBldnJoa1NKNU03eGt4VDNmSnNIcGlub2o4OFNsYTl4NUQzNkNvTzhwQzh5bDFlWlFsL292dWt0Rmd0eXd5NUZBL0NxWW42QStxUnpJeTU4dWloSDV2LzBoR204aGYxRkd3bk1XK3A0ZitLa3VjKzc1Tmhtbk14akxhNUduQ3hrWThXYzRpWjZ5SG0zem0ycU5qR0N4T2lUbW9vMjk1aXJzaWpSektYWHU2RDROVnBoaVJNejZoYm5KQWJFbGNPNnREdjdkZitpOUg2TnluODQyYjd1d1JXVHl2YU16bXhYdStpaldYRDJ0OUZnYWp3bU5lalV4NmlKL3pOSG0rbjBHVFZpcmUwaHhVRWFOODQ0K1BOak5vNG95YnVJOXBucnBPTDR2OXA3N3JKRm5pZU4wdzJOOXlHMml5MEJIenNuaHo1cDQ1TDRmWWxBYXloeVI1dmlldVBkMUV3ZFNFL29MK3VyN2VFWFZYZGVTUHBVdjJGZXFPYUZqM0tKNnNLR0s5TEw1dk9OSmRvS3U0UFBKN0ZMR3gvbGIvejdnZVZoNGJpOFQzVGc4c29USHo2akJZRmJGNTEvZzhySFZwcy9FUmVoRkZmS0gwdnV1TWoyZ3lQOXpXWXVWNHg5Z1o5R0xmcTVKaElhTmdsZDNrV3lubVJ6TEtrTE9mTll5blJxK2pZQ1NndjhqUUtVL253engxSndzYU85NXo0Z3pxcG83Mk1JMzlzUjZhMlR6MHB6U2V6UHZ1Uk5hSmYrYUE1N3oweURlT3NUUFdveWJlTUhXZHYrMkgwdXlSK1BjMWhpcjJNZkxuelprN3I3RTR4SHlWUVZVemZxUGJ3L1JoZmMzcHBQWXBDdHpaeFhiMnBUTDBrM1BPazJGL3ZzelRXM3NZVExuSzJhOWQrUkJNYWRTY0wrT3YrOEhmZEhWMzF0UEVUcjkrQmE4L1d1QUFhYVd1OC9sK0M1UmhCaStqSGFFWGsycFNPZCtSVkhXbUZITmN3cmVtSXpES2VRSmFvTVRwV2RuQnNzM3pVbWFxZXpESXlRNExDU3pRYnJlMy9EZHRuVmNsd3BaMmFXeWZQdTRmVy83ZWl5enRZR3o1bnZERTB0WVlsVmh1K2FWVldsdXVhYW9UV2RvQlZsUnUrVlV0b0JESHZGUk9UL0p4elhvenozLzV0alNud1piL1B6QjJVNU01TEQ3a1NhSEVSMWpmRUZXRmtDV0d6THIrZFNRV1VwbmVpMnBwNTVyK04waFlGT0xUTyttMzVybGhtSDljT2xpUUxSY0ZSbzFXNG9JU0JJV2w2V29vTU1WSTVtVmowelFHSmNvZVlJeXBzTFNmWmRVRUk2L0tlQUc3ekx3TnBENzZvWmVtWFNPckQrVmNRc0p4S2E2U3ByWGZRQVV1RDdoODF6V05NSmcyR1JTV2NhdkRNaFdXOW4wTDJ1M3owZng2UFpoYjhHUExieDlVczlVOFpxS0FTTDFvNTNlemZkRGJSbHNIcjM4R0FBRC8vNmRzc2VwZENBQUE=
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"59e09a13143deda492321200cd5cf906afe098db56685bfdae36b2e447723cef","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-v0-1-0/secrets/vault"},{"path":"/api/v1/namespaces/stored-v0-1-0/services/upstream","fingerprint":"503edde5b5f3cbc7d290d11cbc12be07"}]}'
  labels:
    modifiedAt: "1798200885"
    name: main
    owner: helm
    status: deployed
    version: "2"
  name: sh.helm.release.v1.main.v2
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: fe404c51-9efd-450f-a3a4-4210ed011f46
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: SUtOSm5KVWxDQ2JX
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:3e60391e512a075f581ebd36cd0edad7:f75bd1215d8ea7bf6da4f9be4d602528
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: vault
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: fe404c51-9efd-450f-a3a4-4210ed011f46
type: Opaque
---
apiVersion: v1
data:
  generation: second
  upstream: upstream.test
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:95e9a82a2b562d6c84acc0562b40813c:58b9c93fba8f98e90259c4b9de44bdb3
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: gateway
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: fe404c51-9efd-450f-a3a4-4210ed011f46
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:24ed301d418609faf17b7711cf5e0d2a:e95b2e36d93ff2ca5e4350e09d9021b9
  generation: 2
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: heirloom
  name: api
  namespace: stored-v0-1-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Heirloom
    name: main
    uid: fe404c51-9efd-450f-a3a4-4210ed011f46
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
  - lastTransitionTime: "2026-12-25T12:14:49Z"
    lastUpdateTime: "2026-12-25T12:14:49Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T12:14:46Z"
    lastUpdateTime: "2026-12-25T12:14:49Z"
    message: ReplicaSet "api-54f869b65b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
