apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: skeg
  labels:
    app.kubernetes.io/name: skeg
spec:
  groups:
    - name: skeg
      rules:
        - alert: SkegDown
          expr: absent(up{job="skeg"} == 1)
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: The operator is not running, or cannot be scraped.
            description: No release is upgraded and no drift is repaired. Look at the operator's pod.
        - alert: SkegRolloutHalted
          expr: max by (namespace, kind) (skeg_rollout_halted) > 0
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: The rollout of a new chart for {{ $labels.kind }} is halted.
            description: The other releases stay on their chart, and are repaired. `skeg rollout status {{ $labels.kind }}` names the failures.
        - alert: SkegResourceUnready
          # Without the reason, so that the wait does not start again when that changes.
          expr: max by (namespace, kind, resource_namespace, resource_name) (skeg_resource_unready) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.resource_name }} is not ready.
            description: Its Ready condition names the object and the cause.
        - alert: SkegPolicyUnusable
          expr: max by (namespace) (skeg_policy_unusable) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: The operator cannot use its policy.
            description: After a restart nothing would be installed, upgraded or repaired. The ConfigMap's events give the line and the cause.
        - alert: SkegDriftPersists
          expr: sum by (namespace, kind, reason) (skeg_drifted_objects) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Objects of a {{ $labels.kind }} differ from their chart ({{ $labels.reason }}).
            description: status.drift of each resource whose Drifted condition is True lists the objects, their paths and who changed them.
        - alert: SkegRepairsFailing
          expr: sum by (namespace, kind) (increase(skeg_drift_corrections_total{result="failed"}[30m])) > 2
          labels:
            severity: warning
          annotations:
            summary: The API server refuses repairs for a {{ $labels.kind }}.
            description: The DriftCorrectionFailed events give the cause.
        - alert: SkegDriftRecurring
          expr: sum by (namespace, kind) (increase(skeg_drift_corrections_total{result="corrected"}[1h])) > 20
          labels:
            severity: warning
          annotations:
            summary: Something keeps changing the objects of a {{ $labels.kind }}.
            description: The DriftCorrected events name the writer. Stop it, or add an ignore rule for its fields.
        - alert: SkegReleaseFailing
          # Two failures or more; increase() stretches a single one a little. Retries back off to
          # 30 minutes, so a shorter window would let the alert flap.
          expr: sum by (namespace, kind, action) (increase(skeg_release_actions_total{result="failed"}[75m])) > 1.5
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A Helm {{ $labels.action }} keeps failing for a {{ $labels.kind }}.
            description: The resource's ReleaseFailed or Irreconcilable condition gives the cause.
        - alert: SkegStrategyRestarting
          expr: sum by (namespace, strategy) (increase(skeg_strategy_restarts_total[15m])) > 2
          labels:
            severity: warning
          annotations:
            summary: The strategy {{ $labels.strategy }} keeps crashing or hanging.
            description: Its objects are not checked meanwhile. Its output is in the operator's log.
        - alert: SkegStrategySlow
          expr: histogram_quantile(0.99, sum by (namespace, strategy, le) (rate(skeg_strategy_call_duration_seconds_bucket[10m]))) > 1
          for: 15m
          labels:
            severity: info
          annotations:
            summary: The strategy {{ $labels.strategy }} takes more than a second to answer.
            description: Repairs are late. Check that the operator's pod gets enough CPU.
