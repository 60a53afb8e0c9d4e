apiVersion: v2
name: ledger
description: A release with things to lose. An upgrade changes its entry, and never its pods.
version: 1.0.0
