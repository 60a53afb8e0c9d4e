apiVersion: v2
name: heirloom
description: The chart of the stored releases. Editing it would upgrade them.
version: 1.0.0
