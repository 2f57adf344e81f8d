"""The variables and presets of TransferBench that tbtui does not have, each with the reason."""


def _each(names: str, reason: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), reason)


_CLAIMED = "thread blocks claim tiles from one counter"
_LAUNCH = "tbtui starts its own ranks, with --hosts, --nodes or --launcher"

LACKING_PRESETS = {
    "bmasweep": "it lacks batched DMA",
    "tdmsweep": "it lacks the tensor data mover (TDM)",
    "nvme": "it lacks storage I/O",
    "wallclock": "it does not compare the clocks of XCCs",
    "empty": "it does not time empty kernel launches",
}

# A run would measure something else than was asked for. A switch that is 0 asks for nothing.
LACKING_PARTS = {
    "CU_MASK": "CU masks",
    "XCC_PREF_TABLE": "XCC choice",
    "TB_STORAGE_PATHS": "storage I/O",
    "TB_NUM_RANKS": f"ranks joined by TCP: {_LAUNCH}",
}
LACKING_SWITCHES = {
    "USE_TDM_EXEC": "tensor data mover (TDM)",
    "USE_BDMA": "batched DMA",
    "GFX_SE_TYPE": "warps as sub-executors",
}

WITHOUT_EFFECT = {
    **_each("VALIDATE_DIRECT VALIDATE_ON_DEVICE", "data is always compared where it lies"),
    **_each("BLOCK_BYTES GFX_SINGLE_TEAM GFX_WAVE_ORDER WAVE_ORDERS", _CLAIMED),
    **_each("GFX_BLOCK_ORDER BLOCK_ORDER", "the blocks of a GPU's transfers are always interleaved"),
    **_each("GFX_KERNEL GPU_KERNEL KERNELS", "the kernel is chosen to suit the transfer"),
    "USE_SINGLE_STREAM": "a GPU's GFX transfers always share one launch",
    **_each("USE_HIP_EVENTS USE_WALLCLOCK", "GFX is always timed inside the kernel, and DMA by events"),
    "GPU_MAX_HW_QUEUES": "GFX needs one queue. (In the environment, it replaces the 8 that DMA gets on hip)",
    "USE_HSA_DMA": "DMA always goes through the runtime's memcpy",
    "USE_INTERACTIVE": "tbtui never waits for Enter",
    "CLOSEST_NIC": "the PCI tree decides which NIC is nearest. Use TB_NIC_FILTER, or the executor I",
    "TB_SHOW_ALL_NUMA": "NUMA nodes without cores are never numbered",
    **_each("TB_VERBOSE VERBOSE", "the record holds every detail, and tbtui doctor describes the hosts"),
    **_each("TB_RANK TB_MASTER_ADDR TB_MASTER_PORT", _LAUNCH),
    "PREWARM_MSEC": "NUM_WARMUPS sets the warm-up",
    **_each("BATCHSIZES GRIDSIZES USE_EXT_LAUNCH", "it belongs to the preset empty, which tbtui lacks"),
    "USE_MEMSET": "a transfer whose source is N only writes",
    **_each(
        "USE_PREP_KERNEL SHARED_MEM_BYTES USE_PCIE_INDEX COMBINED_TIMING USE_SINGLE_SYNC SHOW_ADDR SWEEP_SRC_IS_EXE",
        "TransferBench has dropped it too",
    ),
}

# Names for much the same thing, in other presets or in older releases.
KINDRED = [
    names.split()
    for names in (
        "RING_SIZE GROUP_SIZE NUM_GROUPS",
        "STRIDE GROUP_STRIDE",
        "NUM_SUB_EXEC NUM_GPU_SE NUM_SUB_EXECS GFX_SE_LIST NUM_CUS",
        "NUM_CPU_SE NUM_CPU_PER_TRANSFER",
        "NUM_QUEUE_PAIRS NUM_NIC_SE",
        "USE_DMA_EXEC USE_GPU_DMA USE_HIP_CALL",
        "MEM_TYPE GPU_MEM_TYPE SRC_MEM_TYPE DST_MEM_TYPE USE_FINE_GRAIN",
        "USE_CPU_MEM USE_CPU_SRC_MEM USE_CPU_DST_MEM",
        "USE_REMOTE_READ USE_RDMA_READ",
        "LOCAL_IDX EXE_INDEX",
        "PARALLEL_LVL PARALLEL_NODE",
        "GFX_BLOCK_SIZE BLOCK_SIZE",
        "SWEEP_TEST_LIMIT SWEEP_COUNT",
        "TB_DUMP_CFG_FILE SWEEP_FILE",
    )
]

# Other programs use these too, so in the environment they say nothing about what the user wants of this run.
ANYONES = frozenset({"VERBOSE", "BLOCK_SIZE", "KERNELS", "BATCHSIZES", "GRIDSIZES"})
# And so do these, unless their value is one that TransferBench would take.
COMMON_WORDS = frozenset({"OUTPUT_FORMAT", "CRITERIA", "TEST_LIST", "SIZE_LIST", "TIMING_MODE", "RUN_PARALLEL"})
