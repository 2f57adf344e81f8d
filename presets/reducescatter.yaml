description: Every device gets a share of the sum, by RCCL, NCCL or MPI
layout: collective
pattern:
  kind: collective
  operation: reducescatter
