description: Every device sends a share to each, by RCCL, NCCL or MPI
layout: collective
pattern:
  kind: collective
  operation: alltoall
