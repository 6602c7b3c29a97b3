version: 1
ops:
  - op: GatedProjection
    versions: [v2.1, newest]
