options:
  leave: [/data/theme]
verdict: InSync
