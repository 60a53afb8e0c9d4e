apiVersion: demo.skeg.dev/v1alpha1
kind: Website
metadata:
  name: hello
spec:
  replicaCount: 2
  pages:
    index.html: |
      <!doctype html>
      <title>Hello</title>
      <h1>Hello from Skeg</h1>
