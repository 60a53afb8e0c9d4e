# For `make test-alerts`, which puts config/prometheus's rules beside this file.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy operator, with one repair, one failed upgrade, brief drift, a slow start, a slip in the policy and one restart
    interval: 1m
    input_series:
      - {series: 'up{job="skeg"}', values: 1x120}
      - {series: 'skeg_rollout_halted{kind="Website"}', values: 0x120}
      - {series: 'skeg_policy_unusable', values: 0x30 1x2 0x88}
      - {series: 'skeg_resource_unready{kind="Website",resource_namespace="a",resource_name="hello",reason="Unhealthy"}', values: 1x10 stale}
      - {series: 'skeg_drifted_objects{kind="Website",reason="DriftDetected"}', values: 1x10 0x110}
      - {series: 'skeg_drift_corrections_total{kind="Website",result="corrected"}', values: 0x5 1x115}
      - {series: 'skeg_drift_corrections_total{kind="Website",result="failed"}', values: 0x120}
      - {series: 'skeg_release_actions_total{kind="Website",action="upgrade",result="failed"}', values: 0x5 1x115}
      - {series: 'skeg_release_actions_total{kind="Website",action="upgrade",result="succeeded"}', values: 0+1x120}
      - {series: 'skeg_strategy_restarts_total{strategy="semantic"}', values: 0x20 1x100}
      - {series: 'skeg_strategy_call_duration_seconds_bucket{strategy="semantic",le="0.1"}', values: 0+10x120}
      - {series: 'skeg_strategy_call_duration_seconds_bucket{strategy="semantic",le="+Inf"}', values: 0+10x120}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: everything goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="skeg"}', values: 0x120}
      - {series: 'skeg_rollout_halted{kind="Website"}', values: 1x120}
      - {series: 'skeg_policy_unusable', values: 1x120}
      # Its reason changes just before the end.
      - {series: 'skeg_resource_unready{kind="Website",resource_namespace="a",resource_name="hello",reason="Progressing"}', values: 1x114 stale}
      - {series: 'skeg_resource_unready{kind="Website",resource_namespace="a",resource_name="hello",reason="Unhealthy"}', values: _x115 1x5}
      - {series: 'skeg_drifted_objects{kind="Website",reason="ImmutableField"}', values: 1x120}
      - {series: 'skeg_drift_corrections_total{kind="Website",result="corrected"}', values: 0+1x120}
      - {series: 'skeg_drift_corrections_total{kind="Website",result="failed"}', values: 0+1x120}
      # At the longest back-off.
      - {series: 'skeg_release_actions_total{kind="Website",action="upgrade",result="failed"}', values: 9x29 10x29 11x29 12x29 13}
      - {series: 'skeg_strategy_restarts_total{strategy="semantic"}', values: 0+1x120}
      - {series: 'skeg_strategy_call_duration_seconds_bucket{strategy="semantic",le="1"}', values: 0x120}
      - {series: 'skeg_strategy_call_duration_seconds_bucket{strategy="semantic",le="5"}', values: 0+10x120}
      - {series: 'skeg_strategy_call_duration_seconds_bucket{strategy="semantic",le="+Inf"}', values: 0+10x120}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 119m
        exp_samples:
          - {labels: '{alertname="SkegDown"}', value: 1}
          - {labels: '{alertname="SkegDriftPersists"}', value: 1}
          - {labels: '{alertname="SkegDriftRecurring"}', value: 1}
          - {labels: '{alertname="SkegReleaseFailing"}', value: 1}
          - {labels: '{alertname="SkegRepairsFailing"}', value: 1}
          - {labels: '{alertname="SkegPolicyUnusable"}', value: 1}
          - {labels: '{alertname="SkegResourceUnready"}', value: 1}
          - {labels: '{alertname="SkegRolloutHalted"}', value: 1}
          - {labels: '{alertname="SkegStrategyRestarting"}', value: 1}
          - {labels: '{alertname="SkegStrategySlow"}', value: 1}
