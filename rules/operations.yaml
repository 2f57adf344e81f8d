# Collectives, sparse routines and HPCG. A run that has them gets the rules that apply to it by default.
superbench:
  rules:
    collectives:
      categories: Collectives over the hosts (busbw and algbw in GB/s)
      statistics: [min, mean, max]
      metrics: ['rccl-bw:?.*/\w+_(bus|alg)bw', 'nccl-bw:?.*/\w+_(bus|alg)bw', 'mpi-bw:?.*/\w+_(bus|alg)bw']
    sparse:
      categories: Sparse routines over the devices (GFLOP/s)
      statistics: [min, mean, max]
      metrics: 'sparse:?.*/\w+_gflops'
      aggregate: true
    hpcg:
      categories: HPCG (flops in GFLOP/s, bandwidth in GB/s, time in s)
      statistics: [min, mean, max]
      metrics: 'gpu-hpcg:?.*/.*(flops|bandwidth|time)'
    outcome:
      categories: FailedTest
      statistics: max
      function: value
      criteria: 'lambda x: x != 0'
      metrics:
        - rccl-bw:?.*/return_code
        - nccl-bw:?.*/return_code
        - mpi-bw:?.*/return_code
        - sparse:?.*/return_code
        - gpu-hpcg:?.*/return_code
