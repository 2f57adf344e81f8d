description: Every device gets the share of each, by RCCL, NCCL or MPI
layout: collective
pattern:
  kind: collective
  operation: allgather
