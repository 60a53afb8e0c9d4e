# Captured from Skeg v0.3.0 by TestAFleetThatAnEarlierReleaseStoredIsOpened. The key and the passwords protect nothing.
---
apiVersion: test.skeg.dev/v1
kind: Estate
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 1
  labels:
    tier: canary
  name: on-trial
  namespace: stored-fleet-v0-3-0
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: 'ConfigMap stored-fleet-v0-3-0/on-trial is in progress: object.data.version
      != ''3.0.0'' does not hold'
    observedGeneration: 1
    reason: Unhealthy
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: The release is on its way to estate 3.0.0, with its present values.
    observedGeneration: 1
    reason: Upgrading
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: AwaitingHealth
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: The upgrade succeeds once its objects are healthy, and in a rollout have
      stayed so for its soak.
    reason: AwaitingHealth
    status: "True"
    type: Reconciling
  deployedRelease:
    chartVersion: 3.0.0
    manifest: |
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: on-trial-3.0.0
      ---
      # Source: estate/charts/annex/templates/secret.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: on-trial
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: on-trial
      data:
        version: 3.0.0
        settings: north 7
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: on-trial
      spec:
        minReadySeconds: 9
        replicas: 0
        selector:
          matchLabels:
            run: on-trial
        template:
          metadata:
            labels:
              run: on-trial
          spec:
            containers:
            - image: app:3.0.0
              name: server
    name: on-trial
    revision: 3
  observedGeneration: 1
  operator:
    configMap: skeg-operator-e81a69d486
    namespace: stored-fleet-v0-3-0
  rollout:
    canary: true
    inFlight: true
    recipe: 262fe4209bb8f3df-262fe4209bb8f3df
---
apiVersion: test.skeg.dev/v1
kind: Estate
metadata:
  annotations:
    skeg.dev/pin: 1.0.0
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 1
  name: pinned
  namespace: stored-fleet-v0-3-0
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:20:45Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:20:50Z"
    message: The release is pinned to version 1.0.0. The latest chart is estate 3.0.0.
    observedGeneration: 1
    reason: Pinned
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: InstallSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  deployedRelease:
    chartVersion: 1.0.0
    manifest: |
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: pinned-1.0.0
      ---
      # Source: estate/charts/annex/templates/secret.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: pinned
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: pinned
      data:
        version: 1.0.0
        settings: north 7
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: pinned
      spec:
        minReadySeconds: 9
        replicas: 0
        selector:
          matchLabels:
            run: pinned
        template:
          metadata:
            labels:
              run: pinned
          spec:
            containers:
            - image: app:1.0.0
              name: server
    name: pinned
    revision: 1
  observedGeneration: 1
  operator:
    configMap: skeg-operator-e81a69d486
    namespace: stored-fleet-v0-3-0
---
apiVersion: test.skeg.dev/v1
kind: Estate
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 1
  labels:
    tier: canary
  name: rolled-back
  namespace: stored-fleet-v0-3-0
spec: {}
status:
  attempts:
    cause: Unhealthy
    count: 1
    inputs: 28b03e312f589105a84325b1
    last: "2026-12-31T20:20:55Z"
    step: upgrade
  conditions:
  - lastTransitionTime: "2026-12-31T20:20:45Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: 'revision 3 has failed: ConfigMap stored-fleet-v0-3-0/rolled-back is
      failed: object.data.version == ''3.0.0'' && ''failed'' in object.metadata.labels
      holds'
    observedGeneration: 1
    reason: UpgradeError
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: The upgrade was not healthy. Mend its cause. If that is not in the values
      alone, set a new value of skeg.dev/reconcile-now.
    observedGeneration: 1
    reason: RolledBack
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: 'revision 3 has failed: ConfigMap stored-fleet-v0-3-0/rolled-back is
      failed: object.data.version == ''3.0.0'' && ''failed'' in object.metadata.labels
      holds'
    reason: UpgradeError
    status: "True"
    type: ReleaseFailed
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: 'revision 3 has failed: ConfigMap stored-fleet-v0-3-0/rolled-back is
      failed: object.data.version == ''3.0.0'' && ''failed'' in object.metadata.labels
      holds'
    reason: UpgradeUnhealthy
    status: "True"
    type: Stalled
  deployedRelease:
    chartVersion: 2.0.0
    manifest: |
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: rolled-back-2.0.0
      ---
      # Source: estate/charts/annex/templates/secret.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: rolled-back
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: rolled-back
      data:
        version: 2.0.0
        settings: north 7
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: rolled-back
      spec:
        minReadySeconds: 9
        replicas: 0
        selector:
          matchLabels:
            run: rolled-back
        template:
          metadata:
            labels:
              run: rolled-back
          spec:
            containers:
            - image: app:2.0.0
              name: server
    name: rolled-back
    revision: 2
  observedGeneration: 1
  operator:
    configMap: skeg-operator-e81a69d486
    namespace: stored-fleet-v0-3-0
  rolledBackFrom: 46dbb8f4d021f7d7
  rollout:
    canary: true
    failed: true
    halted: true
    recipe: e2be433831b41ff6-e2be433831b41ff6
---
apiVersion: test.skeg.dev/v1
kind: Estate
metadata:
  annotations:
    skeg.dev/paused: "true"
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 2
  name: unfinished
  namespace: stored-fleet-v0-3-0
spec:
  failAt: pre-install
  wing: east
status:
  attempts:
    cause: Refused
    count: 1
    inputs: 39ace8cc10eabb25be787802
    last: "2026-12-31T20:20:55Z"
    next: "2026-12-31T20:21:00Z"
    step: install
  conditions:
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: 'pre-install hooks: ConfigMap nowhere/doomed: namespaces "nowhere" not
      found'
    observedGeneration: 2
    reason: InstallError
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: The rollout of estate 3.0.0 is halted, because other releases have failed
      with it.
    observedGeneration: 2
    reason: Halted
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    message: 'pre-install hooks: ConfigMap nowhere/doomed: namespaces "nowhere" not
      found'
    reason: InstallError
    status: "True"
    type: ReleaseFailed
  - lastTransitionTime: "2026-12-31T20:20:56Z"
    message: Upgrades and repairs are stopped by the annotation skeg.dev/paused.
    reason: Paused
    status: "True"
    type: Paused
  observedGeneration: 2
  operator:
    configMap: skeg-operator-e81a69d486
    namespace: stored-fleet-v0-3-0
---
apiVersion: test.skeg.dev/v1
kind: Estate
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 1
  name: waiting
  namespace: stored-fleet-v0-3-0
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:20:45Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:20:51Z"
    message: ""
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:20:54Z"
    message: The rollout of estate 3.0.0 is halted, because other releases have failed
      with it.
    observedGeneration: 1
    reason: Halted
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: UpgradeSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  deployedRelease:
    chartVersion: 2.0.0
    manifest: |
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: waiting-2.0.0
      ---
      # Source: estate/charts/annex/templates/secret.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: waiting
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: waiting
      data:
        version: 2.0.0
        settings: north 7
      ---
      # Source: estate/templates/objects.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: waiting
      spec:
        minReadySeconds: 9
        replicas: 0
        selector:
          matchLabels:
            run: waiting
        template:
          metadata:
            labels:
              run: waiting
          spec:
            containers:
            - image: app:2.0.0
              name: server
    name: waiting
    revision: 2
  observedGeneration: 1
  operator:
    configMap: skeg-operator-e81a69d486
    namespace: stored-fleet-v0-3-0
---
apiVersion: v1
data:
  password: ZmFlTVJ3V1ZCemF6
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: on-trial
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: on-trial
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
type: Opaque
---
apiVersion: v1
data:
  password: U0xjbU56b0VUWVdl
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: pinned
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: pinned
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: pinned
    uid: 49e50c66-d751-4acb-ae37-94b0175c0fab
type: Opaque
---
apiVersion: v1
data:
  password: eGNIS1BFTVlkS25v
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: rolled-back
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: rolled-back
    uid: 9d1e957d-3797-4807-8a89-01e44236604d
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSV2EyL2lPQmYrSzViZnI5Q0cwTkJKcFBrQW1VbWdGNnFXTmlGNVdhMGMyeVJwZllsaUJ3cWovdmVWazBLN3MzUFptYldFaEk5OXpubk9jNXpIL2dJRjRoUjZVSXErcmt2RVlBK1dZaTJoOXdXdXkxcnBQd210bU54UkFqMW9XL2FvUDdEN3c4RzliWG0yNVoyTlR1eXpEKzc1d0xIUFV0aUREUDNFd2JGT25ETjNlTzZPM0EvR2dWQkdkYnUxblNoY2w1VXVwWUFlZktqeUdoRUtzT1NWMlFSN1VHbWtHd1U5ZUV6eDBvTzRRTFUyY0RuVmlDQ056UC9Yb3FqeE1KNGJXcXN1ckgxaW5Wai9TSFpmVU1DUXBrcUROaDZRYTZBTENwU1dOU1ZnelNqVjZnUjhKcVV1UlE1S0RiYXlZUVJrTkM4RlFFRFFMYWdsWTdMUko3QUhVVlZHeDR3YjI4QmtFajlCVHpTTTlhQ212R3F6UWUvL1I2eEg0Nm5NSGluVzZtU0h1R2xIVnhOTWxwTXE0dEVPMjJ5VFBjcWNQSDYrUkRacjBrOHl2N1hkSnVWTTNNZkIxdWNEUnNMZ0tWbmVGVGU1ekdlaFUyVHh3MmcyMWVjejMxbWs4VE5MbG5OMjlkVGE4L1hTdWt6RHdFcnU1ZVhNbjlqcDhtS1BZcmU1S1NmbmREZHVidTJpd09LMk9lWXVKKzc2VnVhejZaeVI2VjJWY2JJLzdJMTRvRWdjN2EvRUJVc1BleGRmcjgwcnlydThWd3RMK3p6WW9paGxXTXlyekQ0YnphYkpzODkxbGZIYjBTeVlNeXpTS3JHalNXTFBOeVIyck4rb1Q5T2h5cTlZV21UVGlPR2RNMFN4STJiVGJaNkdFVStXa1NMK2QrdlVWd3ZyOG12dWsrVmtpM2V1ZlgxYjFTaDJubTdLeWVkME9WSFprT24wOXpCZTR1R0VKZnUyQnpzVEM4WHpBdTlsZmozdXVNN0M2SkdFN3E2TjU0L3pMQTZzeEM2dWsvaUNaZE5yRTN0SDRyTWY1Qmk0ZmpuT1NSaHBIRDRYSkh3WW1mbk1uK2gwZVZlOG5ZRnhGejhNeWpSK2JudUxSWFE4RHc4OFVta2M3Tk9GYzVQRUF6YWJEcnJ6NEkvenR4cTZHSW50TmlRTXFzeHc5ODQrODhmNmpaTzJ4d3kvMW5YNG9YaFFwUGJEYUJZR1cveXArc0ZaTkd0V1RteG1JZi9kT2VOcGdlTG5DZkcvMzhkZi9vYkN1MDFtRDFnNlB0aWlQUTZEeC9SZTVobDNoeWlNZHFuaElneWFqTHRXc3J5ck10dHBPVVJocExLRnMwZStLelBiclE5OGR2eDFOYVN4ODJUbWZ2N3hJM3o1b3djM2lEVkdKanJkVUxpZ0hCMW02NUlkbG93TVNyRXVjNk45TmMwNzRSR3kxb1dSelhKUG9YZiswb01jaVhKTmxZWWU3UGY3Sy9FL3NKQk5qYWtIT3FVOC9iWUlyY1Nib0hsZ00xaUpwMUlRRHl4b3ZTa3hIV01zRzZGWDRxREEza29BWUdUTkE0ZHJwZC9xN2twOE8yMnJ1ZW9VQ1VHZjMyRlFGTmRVL3dTQzJmTEQxQ3R4WEtpUVVsdFpFdytrUEdEMzBjVXdHcVErNWNIb2U4aCtqUkMvYmNJMXF2NHRvTTBoeGlzOUFDaXF6UldqUE5DMkQ1ei9GMlNvcXRUcEc3eFA3YlhKcWZnWllhcWl1RjNncGJpamlPd1dGRXRCbEFkY1k2MXB4VXFNbEFkZUlUT0t0YXhiRHdBNDByaTRRaGxsNnRVQ1FOMkk5L0VCT0tBLytMeEhZd2I3dS84M0lnQndSR2tHbGtLalV0RDZ6YWtQU281eTJ0TGdIUW51UmxleG92V0cxaXZ4L29WZzk5b2JXVlVJbTJ1NWV3SDAyeGRBZjJQMWgzMEx2dndWQUFELy8zYlhaTEEyQ1FBQQ==
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"b08bdff7f679716fbfe408a4cf9d3111ce2c3c27a49948cb4d61cbadf3434d5d","chartFiles":"eb686a9012ea317767e92b288ace3f21da9700300449848ae25fdfdbee54774a","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/on-trial"}],"data":{"credentials":["stored-fleet-v0-3-0/on-trial"]}}'
  labels:
    createdAt: "1798748450"
    name: on-trial
    owner: helm
    skeg.dev/recipe: b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036
    skeg.dev/seal: f6b2135b49161f0c0c0e77b9263a7dcd
    status: deployed
    version: "2"
  name: sh.helm.release.v1.on-trial.v2
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSV2JXL2lPQkQrSzVidks3UWhOUFFTYVQ5QWRoUG9DMVZMbTVBY3A1TmpteVN0WDZMWWdjS3EvLzNrcE5EZTNyN2M3bGxDd21QUHpEUFBPSS85R1FyRUtmU2dGSDFkbDRqQkhpekZXa0x2TTF5WHRkSi9FVm94dWFNRWV0QzI3RkYvWVBlSGczdmI4bXpMT3h1ZDJHZS91K2NEeHo1TFlROHk5QU1IeHprWkRJYm45bkRram93RG9ZenFkbXM3VWJndUsxMUtBVDM0VU9VMUloUmd5U3V6Q2ZhZzBrZzNDbnJ3bU9LbEIzR0JhbTNnY3FvUlFScVovNjlGVWVOaFBEZTBWbDNZNFlsMVl2MHIyWDFCQVVPYUtnM2FlRUN1Z1M0b1VGcldsSUExbzFTckUvQ0psTG9VT1NnMTJNcUdFWkRSdkJRQUFVRzNvSmFNeVVhZndCNUVWUmtkTTI1c0E1TkovQVE5MFREV2c1cnlxczBHdlQrT1dJL0dVNWs5VXF6VnlRNXgwNDZ1SnBnc0oxWEVveDIyMlNaN2xEbDUvSFNKYk5ha0gyVithN3ROeXBtNGo0T3R6d2VNaE1GVHNyd3JibktaejBLbnlPS0gwV3lxejJlK3MwampaNVlzNSt6cXFiWG42NlYxbVlhQmxkekx5NWsvc2RQbHhSN0Zibk5UVHM3cGJ0emMya1dCeFcxenpGMU8zUFd0ekdmVE9TUFR1eXJqWkgvWUcvRkFrVGphWDRrTGxoNzJMcjVjbTFlVWQzbXZGcGIyZWJCRlVjcXdtRmVaZlRhYVRaTm5uK3NxNDdlaldUQm5XS1JWWWtlVHhKNXZTT3hZdjFDZnBrT1ZYN0cweUtZUnd6dG5pR0pIektiYlBBMGpuaXdqUmZ4djFxbXZGdGJsbDl3bnk4a1c3MXo3K3JhcVVldzgzWlNUVCtseW9ySWgwK212WWJ6RXd3bEw5bTBQZGlZV2l1Y0Yzc3Y4ZXR4eG5ZWFJJd25kWFJ2UEgrZFpIRmlKWFZ3bjhRWExwdGNtOW83RVo5L0pNWEQ5Y3B5VE1OSTRmQzVJK0RBeTg1ay8wZW55cm5nN0ErTXVmaGlVYWZ6YzloYUw2SGdlSG5pazBqallwd3ZuSm9rSGJEWWRkT2ZCSCtkdk5YUXhFdHR0U0JoVW1lSHVuWDNtai9VYkoyMlBHWDZ0Ni9CRDhhQkk3WWZSTEF5MitHUDFuYk5vMXF5YzJNeEMvcnR6eHRNQ3hjOFQ0bis3anovOURZVjNtOHdlc0hSOHNFVjdIQWFQNmIzTU0rNE9VUmp0VXNORkdEUVpkNjFrZVZkbHR0TnlpTUpJWlF0bmozeFhaclpiSC9qcytPdHFTR1BueWN6OS9NTUgrUEpuRDI0UWE0eE1kTHFoY0VFNU9zeldKVHNzR1JtVVlsM21SdnRxbW5mQ0kyU3RDeU9iNVo1QzcveWxCemtTNVpvcURUM1k3L2RYNGpld2tFMk5xUWM2cFR6OXVnaXR4SnVnZVdBeldJbW5VaEFQTEdpOUtURWRZeXdib1ZmaW9NRGVTZ0JnWk0wRGgydWwzK3J1U253OWJhdTU2aFFKUVovZllWQVUxMVQvQUlMWjh0M1VLM0ZjcUpCU1cxa1RENlE4WVBmUnhUQWFwRDdsd2VoYnlINk9FTDl0d2pXcS9pdWd6U0hHS3owQUtLck5GYU04MExZUG5QOGZaS2lxMU9rYnZJL3R0Y21wK0JGaHFxSzRYZUNsdUtPSTdCWVVTMEdVQjF4anJXbkZTb3lVQjE0aE00cTFyRnNQQURqU3VMaENHV1hxMVFKQTNZajM4UUU0b0QvNHZFZGpCdnVuLzFjaUFIQkVhUWFXUXFOUzBQck5xUTlLam5MYTB1QWRDZTVHVjdHaTlZYldLL0graFREc3RUZXlxaEEyMTNMM0F1aTNMNEQreHVvUCt4WjgrVHNBQVAvL0RaZVZOallKQUFBPQ==
kind: Secret
metadata:
  annotations:
    skeg.dev/creates: e7d43c5e1358e2a5
    skeg.dev/inputs: '{"format":1,"chart":"11d945f3eaa8eb1c9f48039165d7df2807a20827d3996d5cb05c80d10bb03382","chartFiles":"8e38674ea7c3984056276941bdd2416f6d37006cb1533a4a67fd8fee3b4eca11","revision":3,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/on-trial"}],"data":{"credentials":["stored-fleet-v0-3-0/on-trial"]}}'
  labels:
    createdAt: "1798748455"
    name: on-trial
    owner: helm
    skeg.dev/recipe: 11d945f3eaa8eb1c9f48039165d7df28-ab472ce75a709036
    skeg.dev/seal: de54327c5504186e963ad3e9b7ed3841
    skeg.dev/trial: 1798748455181.4ae274d5ff53853c900c1ba082f13d92
    status: deployed
    version: "3"
  name: sh.helm.release.v1.on-trial.v3
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSV2IyL2l1QlArS3BaL2I2RU5ZUUVsMHI2QTdDWmsyMUsxbElUa3grbmsyQ1pKY2V3b2R2aTM2bmMvT1NuUTJ6KzkyejFMU0hqc21Ybm1HZk1NWHlGSEJZVTJMSFBPS1lFZG1QTzFnUFpYdU00cnFmNGt0R1RpUUFtMG9XbVl3MjdQN1BaN1Q2WmhtNGI5WVhobGpFWkd6eGhaZ3hoMklFTy82RUFvbzZxNTJtd2tydkpTNVlKREcvcGNLc1FZd0tJbzlTWFlnVkloVlV0b3czT0tsdzdFR2FxVWhsdFFoUWhTU0g5L0xZbHFEKzI1cFpWc3cvYXVqQ3ZqdTJSUEdRVU1LU29WYU9JQnNRWXFvMEFxVVZFQzFveFNKYS9BWjVLcm5LY2dWMkFuYWtaQVF0T2NBd1E0M1lGS01DWnFkUVU3RUpWNWNNNjROVFZNSnZBRzJyeG1yQU1WTGNvbUc3VC9mOFo2Tmw2TDVKbGlKYThPcUdBYWFWTVRqSmFUTWlpQ0F6YlpObmtXS1huK2ZJTk1Wc2VmUlBwZ1duVmNNUDRVdWp1bjZESGl1WnRvK1pqZHB5TDF2VUdXaEl1aFAxVWozeG5NNDNEUG91V00zVzRhZTdwZUdqZXg1eHJSazdqeG5Za1pMNzhjVVdqVjkvbGtSQS9qK3NITU1zd2Y2blB1ZkdLdEgwVHFUMmVNVEIvTHBDREgwOTJnY0NVSmcrTXQvOExpMDkzNXQyZXpraFp0M3R1NW9aekMzYUVnWnBqUHlzVDhNUFNuMGQ0cFZKa1VEMFBmblRITTR6SXlnMGxrenJZa0hCaS9VWitpZlpuZXNqaExwZ0hEaDBFZmhRUHVUM2RwN0FWRnRBd2tjWDVhcDdxZEd6ZmZjaDh0Snp0OHNNeTdoN0pDNFdCem4wOCt4OHVKVFBwTXhiK0g4UWIzSnl3Nk5qMDQ2RmdvbkdYNEtOSzdjY3QxNGdYUHhMTU9UVHhubkNhaGEwUm1kaGVGWDFneXZkT3hEeVQ4OEU2T251WGs0NVI0Z2NMZVBpUGVZcWozdmpOUjhmSXh1N3lCY1J2ZmMvTTQzRGU5eFR3NHY0ZEZFY2c0ZEkveGZIQWZoVDNtVDN2dGUzREc2YVdHTmtaa1dqWHgzRExSM0wyeCs4NVlYVGhwZXN6d2ExMm5Ed3A3V1d3dWhyN243dkNuOHAyM3FNK01sSmpNUU02YmQxYkVHUXIzRStMOHZJKy8vQnZ5SHJlSjJXUHgrR1FManRoem4rTW5rU2FGMVVkZWNJZzFGNTViSjRWbFJNdkhNakVIRFlmSUMyUXlIeHlSWTRuRXRLb1RueTEvYlExeE9Oam92Wk4rL0FoZi91akFMV0sxbG9sV055VE9hSUZPdTNYT1RrZGFCZ1ZmNTZuV3ZvcW1yZkJ3VWFsTXkyWitwTkFldlhSZ2dYaStwbEpCRzNhNzNSWC9INWlMdXNMVUJxMVNYdjlZaEZiOEltZzIyUFpXZkpOellvTTVyYlk1cG1PTVJjM1ZpcDhVMkY1eEFMU3MyYUFkS3QxR2RWZjh4MGtieFpYWGlITzZmNE5BVWx4UjlROEE5SlYzRXEvNDJWd2lLWGVpSWpaWUdQdm5aREVZSmthd0NBUENmb2JyMThod21nYmNvZkxmd2RtZUlyeFNBNENrU2c4WGFZT21jV0QwWDNDaHNwVFhGM0NmbW9GWlVQNCtXYktrdURFWE9YK2tpQnptRkF0T3BBMHNiYTFveVhLTXBBMWVBVE9LbGFnYUR3QUtwSEIyaXhMSzVLc0ZnS3JtbCtnQW5KQ2ZQTjRpMFl2OTNmczdmd0RPQ1BYQ2dpdVVjMXBkWExvZ0wxQktHd0xzTTdYdGFtdVZ0TnJTYXNYZi9pdm9kWm9wTEV1RTlTaHVwMzYzbWZyZHJkSHRkdzM0OGxjQUFBRC8vdzdVZGdjb0NRQUE=
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"302f2f686cf70a732be0a2afa781a86509bbc3c5e43b6d8d75fd3fac95506b3d","chartFiles":"406bde118ca88d85c7f0ac7e04491fce50461b2323a0b89e2293a2f25dbeca54","revision":1,"install":true,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/pinned","missing":true}],"data":{"credentials":["stored-fleet-v0-3-0/pinned"]}}'
  labels:
    createdAt: "1798748446"
    name: pinned
    owner: helm
    skeg.dev/recipe: 302f2f686cf70a732be0a2afa781a865-ab472ce75a709036
    skeg.dev/seal: e36982a1e971445855b9d8afe56d6701
    status: deployed
    version: "1"
  name: sh.helm.release.v1.pinned.v1
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: pinned
    uid: 49e50c66-d751-4acb-ae37-94b0175c0fab
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSV2YyL2lQQkwrS3Bidlg2REJOTEJFMmo4Z3V3bHNXNnFXTmlFNVRpZkhOa21LWTBleEE0VlZ2L3ZKU2FHOWZmZkh1L3RhUXNKano4d3p6emlQL1JVS1hERG93RXB5em1nM3dXUUxPekFYR3dtZHIzQ1RWMHIvbDdLU3l3T2owSUhJUXNOdUgzVUgvUWRrT2NoeUxvYzlOQmlOYlB0RGZ4REREdVQ0Rnc2MjFiT0hBK3V5LzJFME5BNlVjYWFicmMxRWtTb3ZkUzRGZE9Cam1WYVlNa0JrVVpwTnNBT1Z4cnBXMElIbkZDOGRTREpjYVFPM1lCcFRyTEg1LzFvWE14N0djOGNxMVlaRlBhdG4vU1haUThZQXg1b3BEWnA0UUc2QXpoaFFXbGFNZ2cxblRLc2UrRXh6bllzVTVCcnNaYzBwU0ZpYUM0Q0JZSHRnU0pTMTdzRU94R1VlbkRQdWtJSEpKZGxDUjlTY2Q2Qm1SZGxrZzg2L3oxalB4Z3VaUERHaVZlK0FDMjZRTmpYQmFEVXRneUk0RU1SM3laTk02ZFBuSzR4NEhYK1M2UjBhMTNIQnhVUG83ZDJpejZudmJhUFZmWGFieW5UdTIxa1NQZzduTXoyYXUvWXlEcDk1dEZydzYyMWpUemNyNnlyMlBTdDZrRmR6ZDRyaTFaY2pEc2YxYlQ0ZHNjT2t2a05aUnNSZGZjNmRUOGViTzVuT1p3dE9aL2RsVXREamFXOVFlSXFHd2ZGYWZPSHhhZS95MjdWRnlZbzI3L1hTMG03aDdYRVFjeUlXWllJdWgvTlo5T3dXdWt5S3UrSGNXM0FpNGpKQ3dUUkNpeDBOYmVzUDZ0TnNvTkpySG1mSkxPRGtZQTl3YUl2NWJKL0dmbEJFcTBCUjk0ZDE2dXVsZGZVdDk5RnF1aWVITWJxNUt5c2MydHZiZlBvNVhrMVZNdUE2L2pPTVYyUXc1ZEd4NmNIQnhNTGhJaU5IbWQ1TVdxNFRQM2lpL3ZqUXhITW5hUko2Vm9TeW15ajh3cFBaallsOW9PSGxUM0wweDI0K1Nha2ZhT0kvWjlSL0hKcjUzSjNxZUhXZnZaMkJTUnZmOS9JNGZHNTZTMFJ3UGcrUFJhRGkwRHZHUy9zMkN2dDhQdXUzNThHZHBHODF0REVpTks2cDc1V0o0ZTZkZmU1TzlCc25UWTg1ZWEzcjlNTmhQNHZSNDNEdWUzdnlxZnpKV1RSclZrb1J0N0Q3N3B3VmNZYkQ1eWwxZjl6SDMvNkcvUHRkZ3ZvOG5weHN3Wkg0M2xQOElOT2tHQSt3SHh4aXc0WHYxVWt4dHFMVmZaa2d1K0VRKzRGS2x2WVJ1Mk9ab0hGMTRyUGxyNjBoRHUydG1idnB4NC93NVQ4ZHVNTzhOakxSNm9ZaUdTdndhYmJKK1duSnlLQVVtencxMmxleHRCVWVJU3VkR2RuTWp3dzZvNWNPTExESU4weHA2TUJ1dDdzVy93SkxXVmVFT2FCVnlvdnZpOUJhdkFtYUEzYjl0ZGptZ2pwZ3lhcGRUdGlFRUZrTHZSWW5CWGJXQWdBamF3NTRkN04wRytsZGkrOW5ibVJYWFdBaDJQTTdHSXFSaXVsZm9EQmJmcFY5TGM1ckpWWnFMeXZxQU9ZdjVzdisxSHNJK0hhSjdOMlB3UDBlTFc3VGlodGMvZ2FtM1NuTUswa0FLS2JOWGFNYzBQUVJqUDRKT0Z5VzZ1SU40YWZtL2l5WStCdTBxWktSWnEzSXhUM0Q5TEJrUkFxcUhEQTIxb3FWUENkWU9lQVZOV2RFeTZyeEFLREFtbVRYT0dGY3ZWb0FxR3J4VFFvQVRqV2MzTjVqTW9QL2Y0anZCd0hnak5VTUlvWEd1V0RWbTE4WDVBVk9XY09IYzJhNkhXM3BpbFU3VnEzRit6Y0Q2alIzdENveE1SZDEreWJvTm0rQzdzN3FEcm9XZlBsZkFBQUEvLy9oaTBTN1N3a0FBQT09
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"b08bdff7f679716fbfe408a4cf9d3111ce2c3c27a49948cb4d61cbadf3434d5d","chartFiles":"eb686a9012ea317767e92b288ace3f21da9700300449848ae25fdfdbee54774a","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/rolled-back"}],"data":{"credentials":["stored-fleet-v0-3-0/rolled-back"]}}'
  labels:
    createdAt: "1798748450"
    name: rolled-back
    owner: helm
    skeg.dev/recipe: b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036
    skeg.dev/seal: a24078f83fb2692fe892a068d3491b43
    status: deployed
    version: "2"
  name: sh.helm.release.v1.rolled-back.v2
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: rolled-back
    uid: 9d1e957d-3797-4807-8a89-01e44236604d
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSVy8yL2F1aGY5Vnl4L2ZvVTJwRXY3SWRKK2dLd0UxbTlxS1FuSlk1b2MyeVF1amgzRkRoU20vdTlQVGhxZ2UrdjJ0aGVwVW4xdDMzdk9zVG0rMzZCQU9ZVXVyTVNTQ2FZeVNtQUhNckdVMFAwR2w2eFUraXVoQlpkYlNxQUxiY3MrNy9iczdsbnYwYlpjMjNJZDUrVC96Z2ZiUG5lY2l4aDJJRWUvdVlGUVRuVzl0QjRvWExKQ015bWdDNHVTZHBsUUduRU9NaWxYeWdXZUZFdVczcUFDQ0xuSmFFbFBpWlE1SlM0d05GU0JNRlZnQVY4bkZ4QUlxY0ZTVnNLd1VocnBTa0VYTGhIamxNQ1hEc1FaS3JWaG1sT05DTkxJL1ArcUNEWHJLZXpBTlMxVmc4ZytzVTZzZitCOHpDamdTRk9sUVowUHlDWFFHUVZLeTVJU3NPU1VhblVDTGduVFRLU0FhYkNSRlNjZ29Ta1RBQUZCTjZDVW5NdEtuOEFPUkFVTDloWFh0b0hKSlY1QlYxU2NkNkNtZVZGWGcrNWZlNno3NEtsTW5palc2bVNMY202UTFweGdOQjhXUVI1c3NjM1h5Wk5NeWRQbEZiSjVGWCtTNmIzZHIrS2NpOGR3dFBIeUhpZithQlhOSDdLN1ZLWVQzOG1TY0hZK0dldUxpZWRNNC9DWlIvTmJmcjJxNCtseWJsM0Yvc2lLSHVYVnhCdmE4Znp6RG9YOTZvNE5MK2gyVU4zYldZYkZmYld2elliOTViMU1KK05iVHNZUFJaS1RYYnMyeUVlS2hNSHVXbnptY2J0Mit2M2NiVUh6cHU3MTFOSmVQdHFnSU9aWTNCYUovZUY4TW82ZXZWd1hTWDUvUGhuZGNpemlJcktEWVdUZnJrbm9XSC9BVDlNemxWN3pPRXZHQWNkYjV3eUZqcGlNTjJuc0IzazBEeFR4M3VXcHI2ZlcxZmZhUi9QaEJtLzc5czE5VWFMUVdkMng0V1U4SDZya2pPdjR6ekJlNGJNaGozYjFHV3hOTGhUZVpuZ24wNXRCbzNYaUIwL0U3Mi9yZk40Z1RjS1JGZG5aVFJSKzVzbjR4dVRla3ZERFQycjAraDRicE1RUE5QYWZNK0xQenMxNDRnMTFQSC9JRG5kZzBPVDNSeXdPbit1enhTTFkzNGRaSHFnNEhPM2lxWE1YaFQwK0dmZWErK0FOMGdPSEprZGs5eXZpajRyRWFIY1VuM2dEZmRDa1BtT09YM20xZnlqc1piRTlPNS80b3czK1ZQemtMcG81S3lVMnQ1QjNkTS95T0VQaDg1QjQ3NS9qYi8rRy9JZDFZdmQ0UEdoandRNzdvNmY0VWFaSjNqOURmckNOalJiK3FFcnl2aFhOSDRyRWRtb05rUitvWk9yc2tOZVhpZDB2V3owYi9Sb09jZWlzek5oTFAzNkVMMTg2Y0kxNFpXeWk4UTJGTTVxamRyUmt2SjB5TmxqYmF1MzRpUEdCZm11K3NBTkxtalorSkdTcE0rT2xiRWVoZTlHQkd5WlNZNVpJYWVOVU9SSnNTWlhKME8xMkYrSi9ZQ3FyRWxNWE5IWjYrbU9uV29pRDY3bGczVnVJRlJQRUJWTmFyaG1tQTR4bEpmUkN0RGJ0TGdTb0xkOEZoNGVyYTBBc3hJL3IxczZzVHBFUTlQa0loS0s0cFBvWEdNeVNYOVJlaVAxVWdaVGF5Sks0SUJHeGptY1AwZU1zdUp6WkhMMkg3ZmMwMmIrQi94N1N1czFTUDJBbW9xZzJqNUZ5UVgyaTRPSy9ZRU5Gb1U0UEFEL1Z6MzlPeGE5RlV3WEY5VlRPeEFORlpEdWxXQXFpWE5BMzBaSVduR0drWFBBS21sT3NaVm52QUNCSEdtZlhLS0ZjdlVZQUtDdnh0Z0lBTFlOMjF6RWk4L0czR1g2WUE0QTlVdk5oS1RSaWdwYUhiVjNBY3BUU1dneDNMM1B6TmJ3VkxkZTBYQWpZZ1hVM2MveCtOMTBNN0VDaklIVGgvb3hoQnhaSVovdDI1UFRkbC83b2wvY245NlpCMEk3clRzcHRteXdUUlVKSWpVekhvMXp3TGFNOFAxSFpxU0hpZ2lPdmVLbjUwVFVWMmhCOFl5TmZYdHZEc2hMR2FwUkdwYWJrSzlKTjg0ZGxYdFM5NEQ1U1pFZ1pkZUJMYldkdFU5VHJ3RDFHNk1LbXplcldiVlozYlhYUHVoWjgrVHNBQVAvL1lOWU8xTmdLQUFBPQ==
  skeg.dev.way-back: H4sIAAAAAAAA/zTJwWoCMRAG4FcJc+7A1nV1d27tExQKPeUyZH5pUCeSZFeK+O49ef4edNe/T01nkgf18lVXBwkxc3S95R/UlotL2N6jn7ObhG/ULSd8pFRW79Gv6GraVaKH4HqFhNVP2XP7hfEdrb+g3TRBQuulwvh0ATpvA488RKfnGzXohYTGZZwPy26/s2FvepwwY7DZpuVwnIDR6PkfAAD//3xy+sS1AAAA
kind: Secret
metadata:
  annotations:
    skeg.dev/creates: c3c2221065bf9416 db382a09546ea952 c6a1d9cc07c4d689 6349eaece7207f22
      0e8779282007c6c8
    skeg.dev/inputs: '{"format":1,"chart":"b08bdff7f679716fbfe408a4cf9d3111ce2c3c27a49948cb4d61cbadf3434d5d","chartFiles":"eb686a9012ea317767e92b288ace3f21da9700300449848ae25fdfdbee54774a","revision":1,"install":true,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/unfinished"}],"data":{"credentials":["stored-fleet-v0-3-0/unfinished"]}}'
    skeg.dev/progress: 558f859f1d7fcb53d055a85c9c0b166c {}
  labels:
    createdAt: "1798748455"
    name: unfinished
    owner: helm
    skeg.dev/recipe: b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036
    skeg.dev/seal: 3af01c223ea3b31cc7a5a68f9d5c9c78
    status: failed
    version: "1"
  name: sh.helm.release.v1.unfinished.v1
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: unfinished
    uid: 07ea359f-5ed3-4541-8426-1b10d7e3ae0f
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZSV2EyK2pPQlQ5SzViM2E1SVNVdElCYVQ0a3pFRFNSNm9tTFFRMnE1VXhEdEQ2Z2JESmE5VC92akkwYVhkZTNabEZpaFJmN3VQY2M1MXo4d1Z5eEFoMDRCWVZxdUFaN01DQ3J3VjB2c0IxVVVuMWQwcEtLdllraFE0MERYUFk3WnZkUWYvZU5CelRjTTZIUGNNMkJoY1hmZHVPWVFkUzlFNkFaZlErZkJoYTF2bGdhT21BbEZDaUd0Zm1JSEZWbEtvUUhEcndvY3dxbEJLQUJTdTFFK3hBcVpDcUpYVGdxY1J6QitJY1ZVckRaVVNoRkNta3Y3LzBSSFNFanR5UVNyWnB6WjdSTTc0cGRwOFRRSkVpVW9FbUh4QnJvSElDcEJJVlNjR2FFcUprRDN4T0c0NUFvY0JXMURRRkNja0tEaERnWkFzcVFhbW9WUTkySUNxTDRGUnhZMnFZVk9BbjZQQ2EwZzVVaEpWTk5lajhlY0o2TXA2SjVKRmdKWHQ3eEtoRzJ2UUVvK1c0REZpd3h5YmRKSThpU3g4L1h5R1QxdkVua2QyWmRoMHp5dTlEYit1eVBrMTk3eWxhenZQYlRHUlQzOHFUOEdFNG5haUxxV3N0NG5CSG8rV01YajgxOW15OU5LNWkzek9pZTNFMWRjZG12THc4b05DdWI0dnhCZG1QNmpzenp6Ry9xMCsxaTdHOXZoUFpkREtqNldSZUppdzlISDBENXNrMERBN1gvSkxHUjkvRjErOW1KV0Z0M2V1Rm9Wem1iVkVRVTh4blpXS2VENmVUYU9jeVZTYnNiamoxWmhUenVJek1ZQnlaczAwYVdzWnY5S2ZJUUdiWE5NNlRTVUR4M2hxZzBPTFR5VGFML1lCRnkwQ203Zy83Vk5jTDQrcHI3cVBsZUl2M3RubHpWMVlvdEo1dWkvSG5lRG1XeVlDcStQY3dYdUhCbUVhSFpnWjduUXVGc3h3ZlJIWXphcmxPL09BeDllMTlrODhkWlVub0daR1ozMFRoSlUwbU56cjNQZzNQZjFLamI3dkZLRXY5UUdGL2w2Zit3MUNmcCs1WXhjdDUvbm9IUm0xKzN5dmljTmZNRnZQZ2RCOGVXQ0RqMER2RUMrczJDdnQwT3VtMzk4RWRaYTg5dERraTA2NVQzeXNUemQwYis5UWRxVmRPbWhsVC9OTFg4WVBDZmg2YkQ4T3A3MjN4cC9JbmQxRy9NN0xVcEFaeTM5d3pGdWNvM0kxVDk4ZHovT1hma0QvZkpHYWZ4cU9qTFRoZzMzdU03MFdXTUh1QS9HQWZheTU4cjA2WWJVVExlWm1ZVnNNaDhnT1pMS3dEY20yUm1IWjE1TFBsciswaERxMG5mWGF6angvaDgxOGR1RUcwMWpMUjZvYkVPV0hvZUZvWDlQaEt5NkRnNnlMVDJsZVJyQlVlTGlxVmE5a3NEZ1E2Rjg4ZHlCQXYxa1FxNk1CdXQ3dmlmNENGcUN0TUhOQXE1ZG4zUldqRlh3WE5BWnYraWo4VlBIWEFnbFNiQXBNUnhxTG1hc1dQQ3V5c09BQmExaHp3c2xXNmpleXUrUGVyTnBJcnp4RG5aUGNHZ2lTNEl1b2RCTnJsWjVWWC9HUXZrWlJiVWFVT1NKYVhZVXpqOCtUQlkwa3czLzBJMksvUjRUWWp1RUhsZjhTek9hWjRJUWNBU1pUMmtRNW9aZ2N1L2c4d1ZKYnk3QlhkcDJabk1zTGZvVXVXQkRkMlZ2QTVRZWwrUWJEZ3FYU0FyYTBWS1dtQmtYVEFDMkpLc0JKVkV3RUFRd3JuMXlnaFZMNVlBS2hxL2lZOUFFZnN4NUMzV1BSRC94MytiUUlBVGhqMWd3VlhxT0NrZW8zcGdvS2hqRFFjT0NkMjI2ZHRWNUpxUTZvVmYvdmZ3T3cwdTFpV0NPdUYzTzcrYnJQN3V4dWpPK2dhOFBtZkFBQUEvLy85NDcyNkx3a0FBQT09
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"b08bdff7f679716fbfe408a4cf9d3111ce2c3c27a49948cb4d61cbadf3434d5d","chartFiles":"eb686a9012ea317767e92b288ace3f21da9700300449848ae25fdfdbee54774a","revision":2,"lookups":[{"path":"/api/v1/namespaces/stored-fleet-v0-3-0/secrets/waiting"}],"data":{"credentials":["stored-fleet-v0-3-0/waiting"]}}'
  labels:
    createdAt: "1798748450"
    name: waiting
    owner: helm
    skeg.dev/recipe: b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036
    skeg.dev/seal: cff6a34de6db80e52799fc3be58d9cf3
    status: deployed
    version: "2"
  name: sh.helm.release.v1.waiting.v2
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: waiting
    uid: c2de202e-436f-4a62-a09d-bc6beafb579e
type: helm.sh/release.v1
---
apiVersion: v1
data:
  key: aqPVCelZEEIsO6Je+Dn4aEffrsYCMSFa/ATF16oWv6Q=
kind: Secret
metadata:
  name: skeg-fleet-key
  namespace: stored-fleet-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  key: aqPVCelZEEIsO6Je+Dn4aEffrsYCMSFa/ATF16oWv6Q=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-fleet-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  part: H4sIAAAAAAAA/5RU3W7zRBAVXPopRiMuoEqcpiAQK3FRtRSJnyI1qCoiXEy8k3jb9a61u3YaXN/BiyCegUfhQXiCT2s7adrmq/r5bmeOz5w5M7v/LC+sKyh8pM6V4yxYt+EsJxf4Qmn2f/4tL6ng27MYSjdUaHlOgW7+olJds/PKGgH1SWKoYAHsAwVOJPvMqTJ0yV9yBk2BfYCOF+wSQs7gg3UsYamZg0/hW6mCMitQAda20hIWvFIGCAyvwVmtbRXSpN6W/Dw9To+TXty64/UTMobvJ8+VHh1U2mEf6aZ7dPf4hC9wUXb6J54zx/vU/zXNGD6pqdIBxDegrb2rSsB6ioCzDoyQXrFm8pxGal9Sxk9D0LbJE4XT5E4ZKaAnSAoOJCmQSAB66U3zkmGLKMn7tXWyQ0m1AowZBNwmED51ZOSpLnOC6Qk8wOLLL9hkn237aNvBhvqxcbu45Sz4x85//fj/g5rPrFmq1U9UfqDs3RwiqB/gQB5RAJ5DXA7fA65JV+xTx6sesB/06o+OeTwev89WV6uMT7PMVuaN9o73Cqzjkj6A5GVn10u1zytTWfrJrvw5l9puCn5r6cSXnEWE41KrjLyA484Q3d3VmAEoKGT5j7RgHR1ylTlIFY3cznT4b09B/PRbKAC2kuKXWRNIGXZ+GwEYD+14djW7XRhAFbTizhFxcNDxOq1VyHdmL0np0/DqPF9bOWltwXI4dndPgLHrnB0nEJ8AGyg+UrHlnHWR+nySW3vX9971GyWxkVFCPhu28ObfBm3NzinJHkWD/SaiQGNdyLEd4VLds4ypuI8ovmpHWMYhRfxvDX7nbFWiwCMc4Q/KSBQod4uBI4x2D+ndszGcZ8PkUSCO8PvZz5cosJljHMocRTPHQpkrJrmZcWaN9HMUX7cttr+37wIAAP//8J5rwusFAAA=
kind: Secret
metadata:
  annotations:
    skeg.dev/chart-version: 3.0.0
    skeg.dev/failed: "true"
    skeg.dev/parts: "1"
    skeg.dev/rolled-out: "false"
    skeg.dev/seal: 9710f8290f624862e07991c0cf06debbd05060c140a7aff292da01db4aafc5d9
    skeg.dev/sequence: "3"
    skeg.dev/upgrade-from: ""
  labels:
    skeg.dev/kept-by: e81a69d486
    skeg.dev/recipe: 11d945f3eaa8eb1c9f48039165d7df28-ab472ce75a709036
    skeg.dev/recipe-of: d52c635a71
  name: skeg-recipe-e81a69d486-11d945f3eaa8eb1c9f48039165d7df28-ab472ce75a709036-0
  namespace: stored-fleet-v0-3-0
type: skeg.dev/recipe
---
apiVersion: v1
data:
  part: H4sIAAAAAAAA/5RU3W7rRBAWXPopRiMuoEqcpkIgVuKiaikSP0VqUFVEuJh4J/G2611rd+00uL6DF0E8A4/Cg5wnOFrbSdM2p+rx3c58/uabb2b33+WFdQWFT9S5cpwF6zac5eQCXyjN/q9/5CUVfHsWQ+mGCi3PKdDN31Sqa3ZeWSOgPkkMFSyAfaDAiWSfOVWGLvlrzqApsA/Q8YJdQsgZfLCOJSw1c/ApfCdVUGYFKsDaVlrCglfKAIHhNTirta1CmtTbktP0OD1OenHrjtdPyBi+nzxXenRQaYc9THePT/gCF2Wnf+I5c7xP/X/TjOGzmiodQHwL2tq7qgSspwg468AI6RVrJs9ppPYlZfw0BG2bPFE4Te6UkQJ6gqTgQJICiQSgl940Lxm2iJK8X1snO5RUK8CYQcBtAuFzR0ae6jInmJ7AAyy++pJN9sW2j7YdbKgfG7eLW86Cf+z8t0/fHdR8Zs1SrX6m8iNl7+YQQf0AB/KIAvAc4nL4HnBNumKfOl71gP2gV392zOPx+EO2ulplfJpltjJvtHe8V2Adl/QBJC87u16qfV6ZytJPduXPudR2U/BbSye+5CwiHJdaZeQFHHeG6O6uxgxAQSHLf6IF6+iQq8xBqmjkdqbDf3sK4qffQgGwlRS/zJpAyrDz2wjAeGjHs6vZ7cIAqqAVd46Ig4OO12mtQr4ze0lKn4ZX5/nayklrC5bDsbt7Aoxd5+w4gfgE2EDxkYot56yL1OeT3Nq7vveu3yiJjYwS8tmwhTf/NWhrdk5J9iga7DcRBRrrQo7tCJfqnmVMxX1E8XU7wjIOKeJ/b/B7Z6sSBR7hCH9URqJAuVsMHGG0e0jvno3hPBsmjwJxhD/MfrlEgc0c41DmKJo5FspcMcnNjDNrpJ+j+KZtsf2jfR8AAP//rNjlSusFAAA=
kind: Secret
metadata:
  annotations:
    skeg.dev/chart-version: 1.0.0
    skeg.dev/failed: "false"
    skeg.dev/parts: "1"
    skeg.dev/rolled-out: "true"
    skeg.dev/seal: f8fcb6c573551d59dbeff6007a5651209661ebebc7a66efd04ba61f21646b5b1
    skeg.dev/sequence: "1"
    skeg.dev/upgrade-from: ""
  labels:
    skeg.dev/kept-by: e81a69d486
    skeg.dev/recipe: 302f2f686cf70a732be0a2afa781a865-ab472ce75a709036
    skeg.dev/recipe-of: d52c635a71
  name: skeg-recipe-e81a69d486-302f2f686cf70a732be0a2afa781a865-ab472ce75a709036-0
  namespace: stored-fleet-v0-3-0
type: skeg.dev/recipe
---
apiVersion: v1
data:
  part: H4sIAAAAAAAA/5RU3W7rRBAWXPopRiMuoEqcpkIgVuKiaikSP0VqUFVEuJh4J/G2611rd+00uL6DF0E8A4/Cg5wnOFrbSdM2p+rx3c58/uabb2b33+WFdQWFT9S5cpwF6zac5eQCXyjN/q9/5CUVfHsWQ+mGCi3PKdDN31Sqa3ZeWSOgPkkMFSyAfaDAiWSfOVWGLvlrzqApsA/Q8YJdQsgZfLCOJSw1c/ApfCdVUGYFKsDaVlrCglfKAIHhNTirta1CmtTbkifpcXqc9OLWHa+fkDF8P3mu9Oig0g77SDfdo7vHJ3yBi7LTP/GcOd6n/r9pxvBZTZUOIL4Fbe1dVQLWUwScdWCE9Io1k+c0UvuSMn4agrZNniicJnfKSAE9QVJwIEmBRALQS2+alwxbREner62THUqqFWDMIOA2gfC5IyNPdZkTTE/gARZffckm+2LbR9sONtSPjdvFLWfBP3b+26fvDmo+s2apVj9T+ZGyd3OIoH6AA3lEAXgOcTl8D7gmXbFPHa96wH7Qqz875vF4/CFbXa0yPs0yW5k32jveK7COS/oAkpedXS/VPq9MZeknu/LnXGq7KfitpRNfchYRjkutMvICjjtDdHdXYwagoJDlP9GCdXTIVeYgVTRyO9Phvz0F8dNvoQDYSopfZk0gZdj5bQRgPLTj2dXsdmEAVdCKO0fEwUHH67RWId+ZvSSlT8Or83xt5aS1Bcvh2N09Acauc3acQHwCbKD4SMWWc9ZF6vNJbu1d33vXb5TERkYJ+WzYwpv/GrQ1O6ckexQN9puIAo11Icd2hEt1zzKm4j6i+LodYRmHFPG/N/i9s1WJAo9whD8qI1Gg3C0GjjDaPaR3z8Zwng2TR4E4wh9mv1yiwGaOcShzFM0cC2WumORmxpk10s9RfNO22P7Rvg8AAP//3r0shusFAAA=
kind: Secret
metadata:
  annotations:
    skeg.dev/chart-version: 2.0.0
    skeg.dev/failed: "false"
    skeg.dev/parts: "1"
    skeg.dev/rolled-out: "true"
    skeg.dev/seal: 05f82e4ba84a262c627a04b846ae1b685da9b2fd3e005f1e00d0cef6214aeae1
    skeg.dev/sequence: "2"
    skeg.dev/upgrade-from: ""
  labels:
    skeg.dev/kept-by: e81a69d486
    skeg.dev/recipe: b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036
    skeg.dev/recipe-of: d52c635a71
  name: skeg-recipe-e81a69d486-b08bdff7f679716fbfe408a4cf9d3111-ab472ce75a709036-0
  namespace: stored-fleet-v0-3-0
type: skeg.dev/recipe
---
apiVersion: v1
data:
  password: bnZtZURYTUVEU2la
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: unfinished
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: unfinished
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: unfinished
    uid: 07ea359f-5ed3-4541-8426-1b10d7e3ae0f
type: Opaque
---
apiVersion: v1
data:
  password: bXJWZlZ4bUFmbVRx
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: waiting
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: waiting
    uid: c2de202e-436f-4a62-a09d-bc6beafb579e
type: Opaque
---
apiVersion: v1
data:
  settings: north 7
  version: 3.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: on-trial
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: on-trial
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
---
apiVersion: v1
data:
  settings: north 7
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: pinned
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: pinned
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: pinned
    uid: 49e50c66-d751-4acb-ae37-94b0175c0fab
---
apiVersion: v1
data:
  settings: north 7
  version: 2.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    failed: now
    helm.sdk.operatorframework.io/chart: estate
  name: rolled-back
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: rolled-back
    uid: 9d1e957d-3797-4807-8a89-01e44236604d
---
apiVersion: v1
data:
  history.json: '{"resource":{"apiVersion":"test.skeg.dev/v1","kind":"Estate","namespace":"stored-fleet-v0-3-0","name":"unfinished"},"entries":[{"number":1,"time":"2026-12-31T20:20:56.027241894Z","cause":"Paused","message":"Upgrades
    and repairs are stopped by the annotation skeg.dev/paused."}],"last":1}'
kind: ConfigMap
metadata:
  annotations:
    skeg.dev/next-expiry: "2027-01-30T20:20:56Z"
  labels:
    skeg.dev/history-of-namespace: stored-fleet-v0-3-0
  name: skeg-history-d13eeb3b5358896f08f7
  namespace: stored-fleet-v0-3-0
---
apiVersion: v1
data:
  operator.json: '{"recipes":{"test.skeg.dev/v1/Estate":["11d945f3eaa8eb1c9f48039165d7df28-ab472ce75a709036"]},"maxDriftMode":"correct","strategies":["allow","dry-run-hash","semantic","spec-hash"]}'
  watches.yaml: |
    - group: test.skeg.dev
      version: v1
      kind: Estate
      drift: {rules: [{match: {kind: Deployment}, strategy: spec-hash}, {match: {kind: ConfigMap}, strategy: dry-run-hash}]}
      upgrade: {healthTimeout: 876000h, onUnhealthy: rollback}
      rollout: {first: {tier: canary}, maxConcurrent: 2}
      health: [{match: {kind: ConfigMap}, healthy: "object.data.version != '3.0.0'", failed: "object.data.version == '3.0.0' && 'failed' in object.metadata.labels"}]
      allowNamespaces: [nowhere]
kind: ConfigMap
metadata:
  annotations:
    skeg.dev/changed: "2026-12-31T20:20:54Z"
  labels:
    skeg.dev/operator: "true"
  name: skeg-operator-e81a69d486
  namespace: stored-fleet-v0-3-0
---
apiVersion: v1
data:
  settings: north 7
  version: 2.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: unfinished
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: unfinished
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: unfinished
    uid: 07ea359f-5ed3-4541-8426-1b10d7e3ae0f
---
apiVersion: v1
data:
  settings: north 7
  version: 2.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: waiting
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: waiting
    uid: c2de202e-436f-4a62-a09d-bc6beafb579e
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: on-trial
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: on-trial-3.0.0
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: pinned
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: pinned-1.0.0
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: pinned
    uid: 49e50c66-d751-4acb-ae37-94b0175c0fab
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: rolled-back-2.0.0
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: rolled-back
    uid: 9d1e957d-3797-4807-8a89-01e44236604d
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: unfinished
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: unfinished-west
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: unfinished
    uid: 07ea359f-5ed3-4541-8426-1b10d7e3ae0f
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: waiting-2.0.0
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: waiting
    uid: c2de202e-436f-4a62-a09d-bc6beafb579e
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "3"
    meta.helm.sh/release-name: on-trial
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
    skeg.dev/spec-hash: v1:06da1a763b6207f48e79a0686b07aa7c:08d35c2a72c2bd31f815f4d49d1b1649
  generation: 6
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: on-trial
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: on-trial
    uid: 468282df-3ed7-47ba-be93-543bd7f83dd0
spec:
  minReadySeconds: 9
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: on-trial
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: on-trial
    spec:
      containers:
      - image: app:3.0.0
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
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:46Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:55Z"
    message: ReplicaSet "on-trial-6bc965dcb5" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 6
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: pinned
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
    skeg.dev/spec-hash: v1:5f6b9723d7c7a30a8577818d1b08a374:7702423194325662551b2768ed267671
  generation: 2
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: pinned
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: pinned
    uid: 49e50c66-d751-4acb-ae37-94b0175c0fab
spec:
  minReadySeconds: 9
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: pinned
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: pinned
    spec:
      containers:
      - image: app:1.0.0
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
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:46Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:46Z"
    message: ReplicaSet "pinned-655476895c" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "4"
    meta.helm.sh/release-name: rolled-back
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
    skeg.dev/spec-hash: v1:48422c99b781573a83a091b97cdb52c5:60170843152f731af13cf73e72a28236
  generation: 8
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: rolled-back
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: rolled-back
    uid: 9d1e957d-3797-4807-8a89-01e44236604d
spec:
  minReadySeconds: 9
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: rolled-back
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: rolled-back
    spec:
      containers:
      - image: app:2.0.0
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
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:46Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:55Z"
    message: ReplicaSet "rolled-back-678c548875" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 8
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    meta.helm.sh/release-name: unfinished
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
  generation: 1
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: unfinished
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: unfinished
    uid: 07ea359f-5ed3-4541-8426-1b10d7e3ae0f
spec:
  minReadySeconds: 9
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: unfinished
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: unfinished
    spec:
      containers:
      - image: app:2.0.0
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
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    lastUpdateTime: "2026-12-31T20:20:55Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:20:55Z"
    lastUpdateTime: "2026-12-31T20:20:55Z"
    message: ReplicaSet "unfinished-856fd68ddf" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "2"
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-fleet-v0-3-0
    skeg.dev/spec-hash: v1:da317d0961bc4f8a5ae8404ee4ee1466:8b9c040da02d6c5fac2736a6d4b0e4fc
  generation: 4
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: estate
  name: waiting
  namespace: stored-fleet-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Estate
    name: waiting
    uid: c2de202e-436f-4a62-a09d-bc6beafb579e
spec:
  minReadySeconds: 9
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      run: waiting
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        run: waiting
    spec:
      containers:
      - image: app:2.0.0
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
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:46Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T20:20:46Z"
    lastUpdateTime: "2026-12-31T20:20:50Z"
    message: ReplicaSet "waiting-d45c48f95" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 4
