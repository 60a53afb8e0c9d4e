apiVersion: v2
name: shop
description: Needs one of each kind of permission that skeg-sdk derives.
version: 1.2.3
kubeVersion: ">=1.28.0-0"
