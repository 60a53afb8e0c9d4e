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
  - lastTransitionTime: "2026-12-25T12:36:54Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-25T12:36:54Z"
    message: ""
    observedGeneration: 2
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T12:36:54Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-25T12:36:54Z"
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
  key: cJ/9PdLnbeSxMWz8Q+RCpiewaZEHvLKd9hWCoet6gCs=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-v0-1-0
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4VlRaUGl1aFg5S3lwbEN6M0dETXpncWxtQTMyQk1OM1Q0YUg4OXBsS3lKR3lCSkxzc0dScW0rcituWkJxYUpKM0tJczhyNjBpNjU1d3I2ZDdmVUNKQm9RTUZZaEsySUpQYkFqcS80WlpWU3YrRDBKSVhKMHFnQTIzTDdyYzdkdHZ1clR1MjArMDd2YThQVnFmZnMvdmZ2M2NUMklJYy9lOE5uVy9mQjkydjM2eUIyVUFvcDdwWjJnd1VybGlwV1NHaEExL0tyRUtFQWx5STBpeUNMYWcwMHJXQ0RyeFJ2TFVnemxHbGpWeEJOU0pJSS9QL2JpaW5yT0pGSVdBTEhtaWxMb0U3RDlhRDlSOTA2NXlDSmhRb3RrRG5GQ2hkVkpTQWluS0tGRlVQNENkaG1za01NQTJPUmMwSnFOOFY2cHlLQjlpQ3FHVEJqZVZnRzNHOHdIdm95SnJ6RnRSVWxCeHBxcUR6NTAzaERmeFNwRHVLdFhvNEljR051c1lKcEYybGZYZHB4MUdnaUR2cy8zMDFVcWs5cUVnMHpId1p2L3BzeUY3c1lJZEZZUGxzV0wrSVFDWGgrSnlzZXM5eDJPRzRPOHBqK3lYelpaS1Q4Tlh5Mldpd1haUTU5bmlZUk5NekNnZjFNeHZaczBWWm9iQzNmMmFqZFJMT1QwbTBlRXpEd0lyRFpVNjhuMzJYRGJOVWpIV3lMaklpeHAxMHNuaE12TEVWcjR0SDN4MGQ0MmgrSnZiZ2xQeFJaTFNyc3NUajBuZW4remhhNWtZajlzWm4zQ1VITEJiTWQvTlRIUGIyaS9EMWlMeWYyV3p0WjF0M3hPYTdKVS9GclB6d2E3UVcrbWxsUGNiUnFBeEVjTUkyUDZTN0lpTzduNC9JNXJYaFc5aURPaEZjcnNQeDBSVWRUcnh4dy91Y0ZabnY5ZkkwZk9uN0hzbUpGM1RqYUgrdnU0TW5jd3VMSUUvWEY5MnBOemlnYm5EMDNhazlXL21aeitjY3k2U003UmZtdTcxVkVyN3lPSnJ6cDcySkc1eXhOOTRscXlFajBlaE1KbE1laHhieko4ZXIvelAyZ3AzeG4wUzVsVVRUT2c1Zm0zTXhXQ29HZGJMeXMyMWtHUzB5Q1hzY2k3SDFmaWJmNkdsWUIyS3NTQmljbndUaHFRaE9jYlFzVS90cnMrZHBaV2xYakk4b1NEaVdjNFAzZlc5OHhKUFo0VDQvU3k4NHB0NmdsNFpCVFlhbFRxSmxmcGVEMnVoNVpxTWNlL3RIM0IzeCtOemdweVFhS1JUT2Mzd3VzdG13eVB6Sm5LZGVzQ1BlNE5UazFoMW1hVGkyWWp1ZnhlR1VwNU5aMzUvb0V3a3ZPdERGbDVXRW5XUHFqYTJrNFJ0bXZ2ZHZaMlF3ZDZUK2U0eWg0VDRtNGF5NWg1Y1k4ME1xbHpreU9aTjN1RHZNbmxZM1QrY2ttdHBKNUQ5ZTV5NTd1WTVEY3ZFOEdmWm5peUs3bjQranFUU2V3NU92bjZJcFQ1bzcxL25YODVEdnVIbFBxeWx4c3g4LzROdXZGandnWHBzbmZubnpDdWRVb090b3kvaDF5aFN1UW01WlpxcFZSaVd0MEhzaFVoUVhrc0FXckdoMlFiYW9hc3VpMHJtcEtBSkp0cVZLUXdlMjIrMk4vQnRZRlhXRnFRT3V4ZTdMNXpWbEl6L3Frd01PblkzY00wa2NzS0s0b25vanIrWFQyVWdBVEhWeXdBSFZYRy9rRFMyUlVzZWlJZzVZN3dNVWhrbHYvUkx3UmNRUEcvblhpSEdibk14USthbWVER2w2UktjN1JYV3BkRVdSY0lBc0pEWElSeTRkY0VubC82Y05sYVg2OGlId2o2YnpDQ28venhncTJVYXFrdUlHcTJqSkdVYktBWllaS3NvcDFrWFZ6QUVna01iNUUwb3BWdzc0WGRVTkdYc3prMWRoMTVYM1JPYmpuKzRDNE1ac1BseElqWmlrbGJwQkFMVGZoU3BhSFdqMWdRUEFCTW9hQjZYVHVjZFJsU2tIL0xtQjdmYmxSdjY0M2NjTi9MV1I5NzNWYmpWOVRaVUltK1oyYWFIdGc5WHV0QzM0OXM4QUFBRC8vMFNQOUZwb0NBQUE=
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"3592430c39642f1037e56e3189f3abd7072b6a8eee2c321e806e6e46f1f7654f","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-v0-1-0/secrets/vault"},{"path":"/api/v1/namespaces/stored-v0-1-0/services/upstream","missing":true}]}'
  labels:
    modifiedAt: "1798202214"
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
    uid: 7149dc4c-f197-4504-8345-aa5a855b37c6
type: helm.sh/release.v1
---
apiVersion: v1
data:
  password: TkVaWWZ5TUVlQXlv
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:94951dc3fc4e366d1bd73c8e15bfbdac:326c7f716a835a221e8d1b2230f6e79f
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
    uid: 7149dc4c-f197-4504-8345-aa5a855b37c6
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
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:4b68b2e718995443211f98e50f75d47a:bf297fbbd3e8d1cc7b4480ddaa8271b1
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
    uid: 7149dc4c-f197-4504-8345-aa5a855b37c6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: main
    meta.helm.sh/release-namespace: stored-v0-1-0
    skeg.dev/spec-hash: v1:d9317f0b528697ef420370cd8bd362ab:99bac14c8a1efac9c76cca09a8c7097f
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
    uid: 7149dc4c-f197-4504-8345-aa5a855b37c6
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
  - lastTransitionTime: "2026-12-25T12:36:54Z"
    lastUpdateTime: "2026-12-25T12:36:54Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T12:36:54Z"
    lastUpdateTime: "2026-12-25T12:36:54Z"
    message: ReplicaSet "api-54f869b65b" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
