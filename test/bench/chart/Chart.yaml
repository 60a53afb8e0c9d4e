apiVersion: v2
name: newsroom
description: The benchmark's workload, three services in fifteen objects.
version: 0.1.0
appVersion: "4.2"
