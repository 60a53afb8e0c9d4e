replicaCount: 1
theme: plain
ingress: false
budget: false
