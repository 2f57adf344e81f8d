description: Doctor, every host's checks, locate, a soak and allreduce, against floors and counts
layout: acceptance
checks: true
pattern:
  kind: acceptance
options:
  CONTINUE_ON_ERROR: 1
  NUM_QUEUE_PAIRS: 1
  REQUIREMENTS: acceptance
hip_options:
  MEM_TYPE: 2
