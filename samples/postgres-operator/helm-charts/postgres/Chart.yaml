apiVersion: v2
name: postgres
version: 3.0.0
