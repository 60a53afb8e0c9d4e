options:
  allow: [--v]
verdict: Drifted
paths: ["/spec/jobTemplate/spec/template/spec/containers/[name=backup]/args"]
