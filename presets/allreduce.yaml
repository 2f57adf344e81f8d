description: Every device gets the sum over all, by RCCL, NCCL or MPI
layout: collective
pattern:
  kind: collective
  operation: allreduce
