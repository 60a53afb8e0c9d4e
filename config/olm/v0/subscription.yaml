apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: skeg
  namespace: skeg-system
spec:
  name: skeg
  channel: stable
  source: skeg
  sourceNamespace: skeg-system
  installPlanApproval: Automatic
  # These settings outlast upgrades.
  config:
    env:
      # "warn" reports drift and leaves it.
      - name: SKEG_MAX_DRIFT_MODE
        value: correct
    resources:
      requests:
        cpu: 10m
        memory: 128Mi
      limits:
        memory: 512Mi
