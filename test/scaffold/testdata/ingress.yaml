ingress: true
