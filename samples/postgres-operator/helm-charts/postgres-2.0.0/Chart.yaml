apiVersion: v2
name: postgres
version: 2.0.0
