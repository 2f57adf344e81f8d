description: GFLOP/s of sparse routines on each device, on HPCG's stencil or your matrix
layout: sparse
pattern:
  kind: sparse
