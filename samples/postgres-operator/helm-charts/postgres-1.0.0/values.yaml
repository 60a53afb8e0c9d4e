image: docker.io/library/postgres:18.1
database: app
storage: 1Gi
memory: 256Mi
maxConnections: 100
