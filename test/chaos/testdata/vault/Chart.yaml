apiVersion: v2
name: vault
description: A database that does not run. The test ships copies of it, in three major versions.
version: 1.0.0
