services:
  editor: 7001
  archive: 7002
  printer: 7003
edition: morning
signingKey: not-a-real-key
resources:
  requests: {cpu: 50m, memory: 96Mi}
  limits: {memory: 192Mi}
