version: 1
ops:
  # 2 dtypes x 3 batches x 2 sizes = 12 models.
  - op: GatedProjection
    name: gated_${T}_${batch}x$k
    sweep:
      T: [float16, bfloat16]
      batch: [1, 16, 256]
      k, n: [[1024, 2816], [4096, 11008]]
    inputs:
      x: {dtype: $T, shape: [$batch, $k]}
      weight: {dtype: x, shape: [$k, 2 * $n]}

  # One model for any batch up to 512, with a bias.
  - op: GatedProjection
    name: gated_any_batch
    inputs:
      x: {dtype: float16, shape: [[1, 512], 1024]}
      weight: {dtype: x, shape: [1024, 5632]}
      bias: {dtype: float, shape: [5632]}
    attrs:
      activation: gelu
