description: The first device sends to all, by RCCL, NCCL or MPI
layout: collective
pattern:
  kind: collective
  operation: broadcast
