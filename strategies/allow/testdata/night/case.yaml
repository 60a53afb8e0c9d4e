options:
  then: dry-run-hash
  rules:
    - path: /spec/replicas
      when: managers == ['downscaler'] && resource.labels.tier == 'lab'
      until: timestamp('2030-02-01T06:00:00Z')
      reason: asleep
context:
  time: 2030-01-31T22:00:00Z
  managers: [downscaler]
  resource: {labels: {tier: lab}}
verdict: HandOver
successor: dry-run-hash
tolerated: [/spec/replicas]
reason: asleep
recheckAt: 2030-02-01T06:00:00Z
