# The charts of each version of the operator, by which skeg-sdk checks its upgrades. Remove a version that was never published.
0.1.0:
  Postgres:
  - from: 1.x
    version: 1.0.0
0.2.0:
  Postgres:
  - from: 1.x || 2.x
    version: 2.0.0
  - from: 1.x
    version: 1.0.0
0.3.0:
  Postgres:
  - from: 2.x || 3.x
    version: 3.0.0
  - from: 1.x
    version: 1.0.0
  - from: 1.x || 2.x
    version: 2.0.0
