apiVersion: v2
name: website
description: Static pages served by nginx
type: application
version: 0.1.0
appVersion: "1.28"
