apiVersion: v2
name: coffer
description: The chart of the stored databases. It is never edited.
version: 2.0.0
