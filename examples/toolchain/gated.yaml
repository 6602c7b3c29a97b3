version: 1
ops:
  - op: GatedProjection
    versions: [v2.1, newest]
    outputs:
      y:
        dtype: x
        shape: x[:-1] + [weight[1] / 2]
      row_max:
        dtype: float
        shape: x[:-1]
