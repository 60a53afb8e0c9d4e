# Captured from Skeg v0.3.0 by TestDatabasesThatAnEarlierReleaseStoredAreOpened. The key and the passwords protect nothing.
---
apiVersion: test.skeg.dev/v1
kind: Coffer
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 1
  name: held
  namespace: stored-database-v0-3-0
spec:
  customer: first
  version: 1.x
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    observedGeneration: 1
    reason: Current
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: InstallSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  deployedRelease:
    chartVersion: 1.0.0
    manifest: |+
      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: held
      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: held}
      data: {version: "1.0.0", owner: "first"}

      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: held}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

    name: held
    revision: 1
  held:
  - apiVersion: v1
    kind: ConfigMap
    name: held
    namespace: stored-database-v0-3-0
    until: "2099-01-01T00:00:00Z"
  observedGeneration: 1
  operator:
    configMap: skeg-operator-5901253a21
    namespace: stored-database-v0-3-0
  versions:
    metRequest: 1.x
    reachable:
    - 2.0.0
    running: 1.0.0
    wanted: 1.0.0
---
apiVersion: test.skeg.dev/v1
kind: Coffer
metadata:
  finalizers:
  - helm.sdk.operatorframework.io/uninstall-release
  generation: 2
  name: migrating
  namespace: stored-database-v0-3-0
spec:
  customer: first
  version: 2.x
status:
  conditions:
  - lastTransitionTime: "2026-12-31T20:17:30Z"
    message: ""
    reason: Initialized
    status: "True"
    type: Initialized
  - lastTransitionTime: "2026-12-31T20:17:33Z"
    message: The upgrade is under way.
    observedGeneration: 2
    reason: Progressing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T20:17:33Z"
    message: The release is on its way to coffer 2.0.0, with its present values.
    observedGeneration: 2
    reason: Upgrading
    status: "False"
    type: UpToDate
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: InstallSuccessful
    status: "True"
    type: Deployed
  - lastTransitionTime: "2026-12-31T20:17:31Z"
    message: ""
    reason: InSync
    status: "False"
    type: Drifted
  - lastTransitionTime: "2026-12-31T20:17:33Z"
    message: The upgrade is under way, because the chart has changed.
    reason: Progressing
    status: "True"
    type: Reconciling
  deployedRelease:
    chartVersion: 1.0.0
    manifest: |+
      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      data:
        password: '***'
      kind: Secret
      metadata:
        name: migrating
      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: migrating}
      data: {version: "1.0.0", owner: "first"}

      ---
      # Source: coffer/templates/objects.yaml
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: migrating}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

    name: migrating
    revision: 1
  observedGeneration: 2
  operator:
    configMap: skeg-operator-5901253a21
    namespace: stored-database-v0-3-0
  versions:
    metRequest: 1.x
    reachable:
    - 2.0.0
    running: 1.0.0
    wanted: 2.0.0
---
apiVersion: v1
data:
  password: N3ZjOEZtNHpjeGtOdW5oaQ==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: deleted
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/deleted
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
    skeg.dev/retained-from: Coffer.test.skeg.dev/stored-database-v0-3-0/deleted
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
    skeg.dev/retained: "true"
  name: deleted
  namespace: stored-database-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  password: VWdsYVNCajJ4RXBnWjlUag==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: held
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/held
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: held
  namespace: stored-database-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  password: Z09VQVdwbzVkWVpscTFaSA==
kind: Secret
metadata:
  annotations:
    meta.helm.sh/release-name: migrating
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/migrating
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: migrating
  namespace: stored-database-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4V1hYT2pPQmI5SzVUMkZTZUEyOG5DVzlzSmhNUnhFanZocTUzcUVrSUdiSDJ3U09EWUtmLzNMZUdQVHRkdXoyUm0rZzJ1cEh2UE9icWN5enRna0dMZ2dBS1RET2lnWkFzT25IZXdLR3NodjJlNElueURNK0FBeTdBdWVxYlY2NXZQbHVHWWwwN2ZQT3RmZmhsYzlzMS8yd25RQVlGLzhVQ0dDWmJkMXU1Rm9McXNaTWtaY0lEUGhJU0VhSWpUU20wQ09oQVN5a1lBQjV4SzdIU0FDbGhMQlpkaUNUTW9vWG8rRUVKOHNjQTEwRUdMYTdGUGE1NFpad2JRQWF6SzRCUnNMWldKY0xRQ0Rtc0kwWUhFdENKUVlnR2NiNmQwcCtBNVQ1Y1lTWEcyZ1pRbzVGMVpnUHRDK3FOcEU0Y204YSs0N1k4R3N5UjhJM0UwSWVQVm9FakRsM3dSR1hkeE5Ld0NHbXlRUmRwMHlmTnNlWDBITGRJa1Z6eC9zWUlsb29FeG9pYkpQSGNWUjlQaW9SeGVwdFNWeVRQUGNWL2t0OTR4bDJtUDJNUkFsRFNKTVMweTcvckN2NUhyT0pwc004dmVxSHhxUDZKdWsxeTdBbmxGOGN3QzZWOWRXLzdOT2tkUjBHYmVJVTlweVBGVFZTQ1BoRWwwdTRXaDNUeVVRK3YrcWFwaE9GZzlsTU9uTGg1TmpDUWNHQUcxUlJhYTVNbDZLMkJvM0tWaFlNVGhDVU9uZ2NLTk4xOVhIZmJaMEZiY1VYOUk0aTNQc2VVdVl5dllJc05zRXkvWVBwVEQ5SVVHUmVKbUd4aE55Yk0xV0NhQklmeWJXNElzMjBSMFFwQTYxNzhsS0FvSTZrL1ZtVXZVbjdhSXVreHBjLytTVlova2NwVmFBd3JEYkJKSFh6K05QZkZjSSs3dUlDR0lUYXJVK3FMMlgvbzNycG4ycDhRZkRhNmc1MjZ5MGVCVTE3OHg3ZkZvMkdiV2dLRGw0VDRPdW85SlVxUTNBVUdid1g2OTNOY1p6d3c1b3U0YUJoL3J4RzhqS3F1VVBsMzQxNU0ycFVtVkdHYUJ2bFl5aWFiRkNadlY5Y1llMTdFWEZZYnd0b2d0YWFMUk9vL0RRWlAyRlYvU3B1eGU3ZVZKK0NiSGJNTEhWdEdtbHJqd2I0YWJaR2FheU1zMmNUZ2xuOExsRHR2azAzak1LdW5mRnBuM0luelBiVkpxRzNFMHJWSnIwTjByOUFLUnpnWmJPTEo1YXRuMVF6bGNwLzJKTVk2Q3RUcVhlSUc5ZUtxMnlBdVdYUi9RWUpzcDdkMWhtM3BraVo5NS9rd0RLNGw4NFh1VE5tWFRBb1lEZ2hSZlY1NitwelFrREZIWFNHYnJISVpta1ZndkY3NTN4QmJZVVdUY2dkMnJEbHBJR21VSGUzOFFxTUFVSHQ4V0pUa3VLVWZpYkZIbXlvYjRtdUVhT0hzblZSWkRJU3NYV0VqZ2dGNnZOMmYvMG1hOHFSRjJ0TDFWbmY5L2k1bXpIM2JsYUswNVo2dVNaWTQydzZqR2NzNk8xdWRvNzhxcUhFMDUrVzdPaEt4TGxsL3RWeW9veEpyWG1hUE53VXRPNEd5NHRONnVxenl4bjVkenNKdXpPZnNkbUVZZCszdFkvUnJXSWRZZUQ4LzNyandIdXRZcHBpS2RaTDhSMXFNS0NZbVpERGhwS0I0UldOSS9VSzdDeU5IZUlVSllpSHVlWWVGbzM2WVlabUZkU3Z6QUVIN1Z0UnFMRHBKd3RQY2EvNmZCUXFwSElYa05jK3hvcGxmdWRoMERvSU9DODlWUDAwUlY2cVVRclpvSzZFQ2hCQTQ0cVFkMFVFRlpuSWJZK1MrSHo0ZWUrbnMzY2dDaGE1QXhMcUdhdjRwR2dRazlFOFc1QXU1b1ZZMTdUWlhYTU1PS0V0QUJiakdUaWhINHNBWmVEMzhCZGNQVUZ5QWtyQ1hPdmtPNW4vSEhhZjRqVWhWUUtEbkFicWYvckEwdDh4cDJnLzhnemlQUGZxTXNqeno3bFNDSHluK2lDQmZ5b3lTSGxxbHh4L21Sa3hKdEhHMkNXMXpyR3VKTXdwTGhXdlhSb2RTcFNrbTdkam04NzE3L1I5OFBsZjZSd0s4Zi9vUk12Uk5iVkJDcFZkVzBPT3NwTFZJb2NLODFldjJlQVhiL0RRQUEvLy90dWJ1ekhRb0FBQT09
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"05e3636339219ce5dbcf243518fcd80edc6f30a9c076b4b545e917a402c4a6a2","chartFiles":"05e3636339219ce5dbcf243518fcd80edc6f30a9c076b4b545e917a402c4a6a2","helm":4,"revision":1,"install":true,"data":{"credentials":["stored-database-v0-3-0/held"],"claims":true}}'
  labels:
    createdAt: "1798748251"
    name: held
    owner: helm
    skeg.dev/recipe: 05e3636339219ce5dbcf243518fcd80e-2526ac9538d950ea
    skeg.dev/seal: cf6e9b5e6c866a805002ab333e3890c0
    status: deployed
    version: "1"
  name: sh.helm.release.v1.held.v1
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: held
    uid: 4f6d2eed-e7e8-4b76-93f2-bcac1f5d0a6a
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4V1czT2pQQkw5SzVUMkZTZUExL0dhdDlnSm1NUnhFanZoOWpuMWxSQXlZT3ZDSUlGanAvemZ0NFF2azZtZDNjbld6SnZVTFhXZlBtcE84d0VZcEJqWWdCWlpCV1hCTXFDRGdpMDVzRC9Bc3FpRS9EdkZKZUZibkFJYldJWjExVEd0VHRkOHNRemI3TnRkNCtKZi9mNmczKzkzK3pIUUFZSC81NFVVRXl6Ym8rMUdvS29vWmNFWnNJSEhoSVNFYUlqVFVoMENPaEFTeWxvQUc1eFQ3SFdBY2xoSkJaZGlDVk1vb1ZvZnEwSjh1Y1FWMEVHREszRUlhMTRZRndiUUFTd0wvMnhzTEJXSmNMUUdOcXNKMFlIRXRDUlFZZ0hzdjg3aHpzWkxucXd3a3VKaUN5bFJ5TnUwQUhlRjlFYXpPZ3BNNHQzd2dUZnF6ZVBnblVUaGxFeld2VHdKWHJObGFOeEg0YkQwcWI5RkZtbVNGYy9TMWUwOXRFZ2QzL0RzMWZKWGlQckdpSm9rZFoxMUZNN3l4MkxZVDZnajR4ZWU0YTdJN3R4VExITXdZbE1EVVZMSHhpeFAzZHNyYnl3M1VUamRwZFpncStLcDg0ZzZkWHpyQ09UbStRdnpwWGR6YTNualRZWkN2MG5kWTV6Q2tKUG5Na2N1Q2VMd2JnZURRZjFZREsySDU3S0NRVy85V0F5ZlczczROZUtnWi9oMElOTEFKTS9XZXc0RDR6NEpmQ01LemhoYURoUnV2TDFldDlqbnc0R3FIWFdISk5yeERGdk9Lckw4SFRMTUpuYjkzV014VEY2cG44ZE91b1hoakx4WXZWWHNHOEliM3hGa0RVeEVwd1NwZTkwN2drS2ZvTzVNM2VtajdxeEIxR0dLbTRmWHRQeGlMVGVKMWFNd1NLZFJlUDFsN0xIckdGSDdCakZCYkZvbTFqL1YrYjQzZHN5a095UGVxSGNEWFdlYmpucm52TjdZSEV4R3d5YTFlZ1N0anU5eDVIMUM0andaK3dSdGV3ZC9jY2d6bVJ0eVJKME45RC9uaWQ1SFZKWUpmYjd5YnFkTlF1TXlOc3djWFpjeURtZjVHWnZWOXNZQjE2a1hGWWJnTG84c2FhTFJKb3VDWHAxMFZiMmtTZGlET3N2ajRGMU8ySlJQckx4SkxISGxqWWZiZUc2YXlFMjNVVEFqWDhMbERKdjR5M2pNTXU3ZTVhbjdLanpYcVJNNk1LSndWaVpXcjMxWDZQb2ltZmQyY0RUZ2lUV29Ib3ZoSnVsT2pVbm9iOVM5MlBVSHkrZHloMXgvMWZZQjlYZXA0dDRaTm9sTFZ2aUZaeS9VdCtMUUU1NDdiUkkyeTJIUUkwalY2OGp6OTVRRWhDSHFHUEY4azhIQXpHUHI5Y3B6VDlqOFFSZ2E5MkQvcG9NR2tsckp3VUVmQk1veGhhZmRzaUFubDFJa3pwWkZwbVNJYnhpdWdIMVFVaVV4RkxKaWlZVUVOdWgwT2d2MkQyM082d3BoV3p0STFlWFBKV2JCdnN1VnJUWG1ncTBMbHRyYUhLTUt5d1U3U1ordGZTaXBzcld6bk84WFRNaXFZTm5Od1YxQ0lUYThTbTF0QWJMSDErdWc1TDAwaXNrM014NHZ3SDdCRnV4UEFCdTFGRHpBOGhmWWpvN21GR0Z4ME9jRjBMV1dPMlZweWZ1RDJKNlVTVWpNcE05SlRmR0l3SUwraXNNU0kxdjdnQWhoSVI1NGlvV3QvVFhETUEycVF1SkhodkNicmxWWXRMaUVyWDFVK0Z1TmhWUkxJWGtGTTJ4cnBsdnM5MjBaUUFjNTUrc2Zoc3M1WFNlQmFGMlhRQWNLTDdEQm1VeWdneExLL0R6WUx2L3JRUHJVWjcveFFFY2t1Z1laNHhLcXdhd0t5akdoRnlLL1ZDWFlXbG5oVGwxbUZVeXhLZzdvQURlWVNWVWIrT1FEYjhmZmc2cG02dE1RRWxZU3AzOURlUmorcHpILzNWTG1VQ2hpd0g2di80U2x3d3AvcCttSnAzK1FvQ2VlL2s5cWp1bC93UTBYOGpNNXh6YXFjRnY5RXljRjJ0cmFGRGU0MGpYRW1ZUUZ3NVhxclIveVlWMHJhTnRDeC8zKzdUK1kvcFRwdDZoKysvU3paT290N2FLRVNIbFZJK08wb3doSm9NQ2R4dWgwT3diWS96c0FBUC8vMFJaZ2VVVUtBQUE9
kind: Secret
metadata:
  annotations:
    skeg.dev/inputs: '{"format":1,"chart":"05e3636339219ce5dbcf243518fcd80edc6f30a9c076b4b545e917a402c4a6a2","chartFiles":"05e3636339219ce5dbcf243518fcd80edc6f30a9c076b4b545e917a402c4a6a2","helm":4,"revision":1,"install":true,"data":{"credentials":["stored-database-v0-3-0/migrating"],"claims":true}}'
  labels:
    createdAt: "1798748250"
    name: migrating
    owner: helm
    skeg.dev/recipe: 05e3636339219ce5dbcf243518fcd80e-2526ac9538d950ea
    skeg.dev/seal: 05ce29127b56d68ced528bb5c24448da
    status: deployed
    version: "1"
  name: sh.helm.release.v1.migrating.v1
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: migrating
    uid: 3c5dcff8-8afa-4e8c-b291-1579f4f11643
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUFBQUFDLzZ4V1hYT3JPQkw5SzVUMkZUdUFCM3ZNVyt3RVRPSTRpWjN3TlU1TkNTRUR0cEFZSkhEc2xQLzdsdkRIWkdydWJsSjE3eHRTUzkybmo1clQvUUVvTERDd1FKR25GUlE1VFlFS2NycGl3UG9BcTd6aTRzOEVsNFR0Y0FJc1lHaEd2Nk1iblo3K1ltaVdQckI2V3ZmM3dXQTRHQXg2Z3dpb2dNQ3ZMdlM2di9XMVFWL3ZtNy9MQ3drbVdMUkgyd1ZIVlY2S25GRmdnYWNLbDdES2FhclVaVnJCQkFNVmNBRkZ6WUVGU2t5VG5LYWRzK21nQXBUQlNrallCUll3Z1FMSzcxTjJpSzFXdUFJcWFIREZqKzZOcnRiVi9oWDBKY05LNjBoaEswVmtXT0dDVlRoUnBMOFljc3k3aWl1VW5Dc1VON2hTY0pJTG5IU0JDbUNaZXhmZmpTRUJFWVkyd0tJMUlTb1F1Q2dKRkpnRDY0OExxc3ZtRll2WEdBbmUzY0dDU0V3dGVvQjdYTGpqZVIzNk9uRnYyTkFkbTR2SWZ5ZGhNQ1BUalpuRi9tdTZDclQ3TUJpVlh1SHRrRUdhZU0zU1pIMTdEdzFTUnpjc2ZUVzhOU284YlZ6b0pISHNUUmpNczhkOE5JZ0xXMFF2TE1VOW50NDVaMS82Y0V4bkdpcElIV256TEhGdSsrNUViTU5ndGsrTTRVNzZrK2RSWWRmUnJjMlJrMlV2MUJQdXphM2hUcllwQ3J3bWNVNStjazFNbjhzTU9jU1BncnM5OUlmMVl6NHlIcDdMQ3ZybTVqRWZQYmY3d1V5TGZGUHppaUZQZkowOEcrOFo5TFg3MlBlMDBMOWdhRG1RdVBIdWV0TmlYNHlHTW5mVUc1Rnd6MUpzMk92UThQWkkwNXZJOGZhUCtTaCtMYndzc3BNZERPYmt4VERYa2FkeGQzSkhrREhVVVRFalNON3IzUkVVZUFUMTV2TE9BUFhtRFNwc0tybDVlRTNLYitaeUV4dG1BZjFrRmdiWDM4WWVPYllXdG04UUVVUm5aV3o4SnM4UDNJbXR4NzA1Y2NmbURYVHNYVEkyTDNIZGlUNmNqa2ROWXBnRXJVL3ZjZUo5U3FJc25uZ0U3Y3lqUFQvR21TNDBNUzdzTGZRK3h3bmZ4NFVvNCtLNTc5N09tcmlJeWtqVE0zUmRpaWlZWnhkc1Jsc2JSMXpuV3BRWS9Mc3NOSVNPeHRzMDlNMDY3c2w4U1JQVEIzbVdSZjY3bU5JWm14cFpFeHU4NzA1R3UyaWg2OGhKZHFFL0o5L0NaWSthNk50NDlETHEzV1dKODhwZHg2N2pZcWlGd2J5TURiTjlWK2g0UEY2WWV6Z2VzdGdZVm8vNWFCdjNadG8wOExieVh1UjR3OVZ6dVVlT3QyN3JvUEQyaWVUZUhqV3hROWI0aGFVdmhXZEVnY3RkWjliRWRKNUIzeVJJNW11THkvOFUrNFNpd3RhaXhUYUZ2cDVGeG12ZmRjN1l2R0VRYVBmZzhLYUNCcEpheXNGUkh6aktjQUhQcTFWT3ppWXBiSXl1OGxTcUdkdFNYQUhyS014U1lncEk4eFhtQWxpZzAra3M2WCtVQmFzcmhDM2xxSGhYUDVhWUpmMWJyaXlsMFpkMGs5UEVVaFlZVlZnczZWbEJMZVZEU3BXbFhMckRZVW01a0tKOGN6U1hrUE10cXhKTFdZTDA4ZlhhTDVtWmhCSDVTNDhtUzNCWTBpWDlGY0RHTFFVUHNQd0MyOG5RbkQwc2p6Sy9CS3JTY2lkM1d2SitJYlludWNVRnBzSmpwQzd3bU1DOCtJckRFaU5MK1lBSVljNGZXSUs1cGZ3eHh6RHhxMXpnUjRyd202cFVtTGU0dUtWOFZQaXZHbk1oUDJWSGdpbTJGTjNKRDRjMkRhQ0NqTEhOUDVyTEpWd25obWhUbDBBRkVpK3d3SVZNb0lJU2l1elNINi8rWjBQNlZHYy84VUFuSktvQ0tXVUN5cFlyRThvd0tibzh1NUlwV0VwWjRYTlhsOGtCRmVBR1V5RnpBNTlzNE8wMGJWUTFsYjhHRjdBU09Qa1RpdU1zZ1ZoUnRxUEZaYWZNSUpmRWdNTkIvUUZMeHkvOE4wMVBMUG1GQkQyeDVQOVNjd3IvQlRlTWk4L2tuTXFvd20zMlQ0emthR2NwTXptYXFBcGlWTUNjNGtyVzFqL2lZVlhKaTdhRVR1dkQyNytZL2hUcHA2aCsrelJ6R1dwTE95OGhrdGJqYU5VNWoxYWRSdXYwT2hvNC9EY0FBUC8vMnJuSU81UUtBQUE9
kind: Secret
metadata:
  annotations:
    skeg.dev/creates: ""
    skeg.dev/inputs: '{"format":1,"chart":"6f7f9277d8cd7533d04af12e6e57e3970b817e7d503f27e62e4df218565d9017","chartFiles":"6f7f9277d8cd7533d04af12e6e57e3970b817e7d503f27e62e4df218565d9017","helm":4,"revision":2,"data":{"credentials":["stored-database-v0-3-0/migrating"],"claims":true}}'
    skeg.dev/progress: 8a96ae87ce8d652b8b032bf2d3e3e2bd {"done":["pre-upgrade","write"],"runs":[{"event":"pre-upgrade","hook":"ConfigMap/migrating-backup/1","id":"dwfzk","state":"Succeeded","started":"2026-12-31T20:17:33.475627143Z","ended":"2026-12-31T20:17:33.495310181Z"},{"event":"post-upgrade","hook":"Pod/migrating-migrate/1","id":"xb7x5","state":"Running","started":"2026-12-31T20:17:33.547249454Z","awaited":["/api/v1/namespaces/stored-database-v0-3-0/pods/migrating-migrate"]}]}
  labels:
    createdAt: "1798748253"
    name: migrating
    owner: helm
    skeg.dev/recipe: 6f7f9277d8cd7533d04af12e6e57e397-2526ac9538d950ea
    skeg.dev/seal: 8910bf52da635716ece03d34393f1e65
    status: pending-upgrade
    version: "2"
  name: sh.helm.release.v1.migrating.v2
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: migrating
    uid: 3c5dcff8-8afa-4e8c-b291-1579f4f11643
type: helm.sh/release.v1
---
apiVersion: v1
data:
  key: 3qhVgXuABGYHikHv4Y0yTWN5E/IGxDinbffhLjZECag=
kind: Secret
metadata:
  name: skeg-fleet-key
  namespace: stored-database-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  key: 3qhVgXuABGYHikHv4Y0yTWN5E/IGxDinbffhLjZECag=
kind: Secret
metadata:
  name: skeg-hash-key
  namespace: stored-database-v0-3-0
type: Opaque
---
apiVersion: v1
data:
  part: H4sIAAAAAAAA/4ySwW7UPhDG9f8f9yksq8ck3QXEwVIP0KqcWqpWKkXQw9SZTdzGnnQ82aoyvvAoiCfjSVB2QykS2uWWzNjf75v5/H15TOxB/nNHjtEK8SPaFljw2HUYv36rT8Hj7eFYqh7Bd/URCFxVCXp3iRwdBaNWLwoVwKNRlpZL5EKtfrUW1bya543KStD3HQjGfbq5RSvxt+LH/3+kVKq9UUaZA1WdY4cQsRovqpxnf/AWszsXaqMu0DLKzKNADQJGpY2NlCalnPMsCrvQHG36PcT4QFyvzzCE+k3Xt3A6eLV4rb6o+4Fkc6ssy78zz8ZKFAxySd3g8bAD53dZ6NEalcBajPGEaoxGfTpHqD+wE3wfLF4XijHSwHbsJcb7AaOMn1GIoUGjFu/cVmOHFJauOYF+h5mp8xRRStPY1SblSVnlXCh6CMjPj1xCN2Cs1vXte/o3O+UN2LuhLxSEQALiKIxDt9j5Krb7LdGdUT1jOfQNQ41bk6F6O8u7hkFwB4yiPKNN0TFGAZYz6px9NOoUV+MztxQEXEAe85yATxDn17FN//k6z9oLFHGhiVdvkx6p2rwq9Gq9Um2SXm9VG72XRmplhyjkkbPOhV4yeW3052E+f4kHC51/BgAA//97qpEtugMAAA==
kind: Secret
metadata:
  annotations:
    skeg.dev/chart-version: 1.0.0
    skeg.dev/failed: "false"
    skeg.dev/parts: "1"
    skeg.dev/rolled-out: "true"
    skeg.dev/seal: 9f13b487d833ffab5d62d4c3ad672705624ce79a86a1899adfc901611828b5ad
    skeg.dev/sequence: "1"
    skeg.dev/upgrade-from: '>=1'
  labels:
    skeg.dev/kept-by: 5901253a21
    skeg.dev/recipe: 05e3636339219ce5dbcf243518fcd80e-2526ac9538d950ea
    skeg.dev/recipe-of: 0e1e7ae64b
  name: skeg-recipe-5901253a21-05e3636339219ce5dbcf243518fcd80e-2526ac9538d950ea-0
  namespace: stored-database-v0-3-0
type: skeg.dev/recipe
---
apiVersion: v1
data:
  part: H4sIAAAAAAAA/4ySwW7UQAyGBcc8hRX1uJvuFsRhpB6gVRGHlqpFpQh6cGe8m2kzM6nH2aoKc+FREE/Gk6DJhlIktMstscf+P/v3j8VRYIfyzB5aJi2BH0jXyEJHtqH47bs5QUc3BzlUPaBrzCEKXgZs7QVxtMErWO0VHh0p0GGxIC4MRc22lSH5oSYYGkJYgNQEUQKTAYOC1xgpVvBOwEbwtCIGMlbIVMXqd/O9albNijXGSsi1DQrF3XB9Q1riH6RPz3/2/RR2MgmofajOqCGMVOVCSKn4i3he3FpvFJyTZpLCkWAGUtCvJ+n7sVNKqYjC1i8P1/kWY7wPbIY3jN68btoaTzoH81fwFe66IOuq6XT6b83THIlCXi5C0zk6aNC6bQgtaQU9ak0xHgdDUcHnM0Lzka3Qe6/pagJMMXSsc65nuusoSv7MC8clKZi/tRvBDoJf2OUxtltgxsyjRX0/jl2tz2TsDClNINx74qdPLrDpKFZDfPOe/g9neo36tmsngN4HwXx0eeiaGlfFercO4VZByzTt2iWjoY3OBLNZy9klo9AWsRDlidpoHVMUZDkNjdUPCk7ytU9ABy9oPXH2cxR8FLFusG38T1epqM9JxPplvHzTl1m1VC8n5WpYaan6cthqqcqdPqtWuosSHHEq06RccHClKr90s9kL2p+X6VcAAAD//yCoBOH7AwAA
kind: Secret
metadata:
  annotations:
    skeg.dev/chart-version: 2.0.0
    skeg.dev/failed: "false"
    skeg.dev/parts: "1"
    skeg.dev/rolled-out: "true"
    skeg.dev/seal: 58e2c217445de37adcb3cc3cf0c9db2b22444a53d4372f92f7e0a328e658fc2d
    skeg.dev/sequence: "2"
    skeg.dev/upgrade-from: '>=1'
  labels:
    skeg.dev/kept-by: 5901253a21
    skeg.dev/recipe: 6f7f9277d8cd7533d04af12e6e57e397-2526ac9538d950ea
    skeg.dev/recipe-of: 0e1e7ae64b
  name: skeg-recipe-5901253a21-6f7f9277d8cd7533d04af12e6e57e397-2526ac9538d950ea-0
  namespace: stored-database-v0-3-0
type: skeg.dev/recipe
---
apiVersion: v1
data:
  owner: hot-fix
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: held
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    skeg.dev/hold-until: "2099-01-01T00:00:00Z"
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: held
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: held
    uid: 4f6d2eed-e7e8-4b76-93f2-bcac1f5d0a6a
---
apiVersion: v1
data:
  owner: first
  version: 2.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: migrating
    meta.helm.sh/release-namespace: stored-database-v0-3-0
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: migrating
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: migrating
    uid: 3c5dcff8-8afa-4e8c-b291-1579f4f11643
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-upgrade
  labels:
    helm.sdk.operatorframework.io/chart: coffer
  name: migrating-backup
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: migrating
    uid: 3c5dcff8-8afa-4e8c-b291-1579f4f11643
---
apiVersion: v1
data:
  history.json: '{"resource":{"apiVersion":"test.skeg.dev/v1","kind":"Coffer","namespace":"stored-database-v0-3-0","name":"held"},"entries":[{"number":1,"time":"2026-12-31T20:17:32.726803049Z","cause":"Repair","object":{"apiVersion":"v1","kind":"ConfigMap","namespace":"stored-database-v0-3-0","name":"held"},"managers":["a-person"],"changes":[{"path":"/data/owner","edited":"undone-edit","restored":"first","steps":["f:data","f:owner"]}]},{"number":2,"time":"2026-12-31T20:17:32.798683754Z","cause":"Held","object":{"apiVersion":"v1","kind":"ConfigMap","namespace":"stored-database-v0-3-0","name":"held"},"message":"ConfigMap
    stored-database-v0-3-0/held is held until 2099-01-01T00:00:00Z"}],"last":2}'
kind: ConfigMap
metadata:
  annotations:
    skeg.dev/next-expiry: "2027-01-30T20:17:32Z"
  labels:
    skeg.dev/history-of-namespace: stored-database-v0-3-0
  name: skeg-history-1da83b6c7fdfb10fe3cd
  namespace: stored-database-v0-3-0
---
apiVersion: v1
data:
  operator.json: '{"recipes":{"test.skeg.dev/v1/Coffer":["6f7f9277d8cd7533d04af12e6e57e397-2526ac9538d950ea"]},"maxDriftMode":"correct","strategies":["allow","dry-run-hash","semantic","spec-hash"]}'
  watches.yaml: |
    - group: test.skeg.dev
      version: v1
      kind: Coffer
      drift: {maxHold: 876000h}
      upgrade: {from: '>=1', hookTimeout: 876000h}
      health: [{healthy: 'true'}]
      versionFrom: spec.version
kind: ConfigMap
metadata:
  annotations:
    skeg.dev/changed: "2026-12-31T20:17:33Z"
  labels:
    skeg.dev/operator: "true"
  name: skeg-operator-5901253a21
  namespace: stored-database-v0-3-0
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: deleted
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/deleted
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
    skeg.dev/retained-from: Coffer.test.skeg.dev/stored-database-v0-3-0/deleted
    skeg.dev/retained-version: 1.0.0
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
    skeg.dev/retained: "true"
  name: deleted
  namespace: stored-database-v0-3-0
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: held
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/held
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: held
  namespace: stored-database-v0-3-0
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: migrating
    meta.helm.sh/release-namespace: stored-database-v0-3-0
    operator-sdk/primary-resource: stored-database-v0-3-0/migrating
    operator-sdk/primary-resource-type: Coffer.test.skeg.dev
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
    helm.sdk.operatorframework.io/chart: coffer
  name: migrating
  namespace: stored-database-v0-3-0
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    helm.sh/hook: post-upgrade
    skeg.dev/hook-run: xb7x5
  generation: 1
  labels:
    helm.sdk.operatorframework.io/chart: coffer
  name: migrating-migrate
  namespace: stored-database-v0-3-0
  ownerReferences:
  - apiVersion: test.skeg.dev/v1
    blockOwnerDeletion: true
    controller: true
    kind: Coffer
    name: migrating
    uid: 3c5dcff8-8afa-4e8c-b291-1579f4f11643
spec:
  containers:
  - image: migrate
    imagePullPolicy: Always
    name: migrate
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-fwdzc
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-fwdzc
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  phase: Pending
  qosClass: BestEffort
