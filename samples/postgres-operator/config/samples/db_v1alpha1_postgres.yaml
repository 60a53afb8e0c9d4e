apiVersion: db.example.com/v1alpha1
kind: Postgres
metadata:
  name: postgres-sample
spec:
  storage: 1Gi
