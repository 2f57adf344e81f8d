"""Every option, declared once. The listing, --help, the picker's form and the docs are made from these."""

import re
from functools import partial
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.plan import kinds
from tbtui.plan.kinds import FLAG, SIGNED, SIZE, TEXT, Kind, Value, letters, one_of, several, whole
from tbtui.plan.sparse import routines
from tbtui.record.executors import NAME_BY_LETTER
from tbtui.record.routes import CPU_MEMORY, GPU_MEMORY

MEMORY_TYPES = tuple(GPU_MEMORY.values())
CPU_MEMORY_TYPES = tuple(CPU_MEMORY.values())
# Defaults that are no value. What each stands for is known only on the ranks.
_OPEN_WORDS = ("all", "auto", "unset")


class Option(NamedTuple):
    name: str
    default_text: str
    kind: Kind
    help: str
    # Every preset has it.
    common: bool = False
    gpu_only: bool = False
    # Listed only when it is set, or for one about NICs when verbs are used.
    quiet: bool = False
    for_clusters: bool = False
    # Read where this one is unset, so that the queue that training uses is the one that is tested.
    nccl_name: str | None = None

    def parse(self, text: str, where: str) -> Value:
        if self.default_text in _OPEN_WORDS and text.strip().lower() == self.default_text:
            return None
        if re.search(r"[\x00\ud800-\udfff]", text):
            raise UsageError(f"{self.name} is {text!r} {where}, which is not text in UTF-8. Type it again.")
        try:
            return self.kind.read(text.strip())
        except ValueError as error:
            if error.args:
                raise UsageError(f"{self.name} is {text!r} {where}, which is {error}.") from None
            raise UsageError(f"{self.name} is {text!r} {where}. Make it {self.kind.wanted}. ({self.help}.)") from None

    def text(self, value: Value) -> str:
        """As it would be typed."""
        if isinstance(value, list):
            return ",".join(map(str, value))
        return self.default_text if value is None else str(value)


_common = partial(Option, common=True)
_rare = partial(_common, quiet=True)
_kernel = partial(_rare, gpu_only=True)
_cluster = partial(_rare, for_clusters=True)
_gpu = partial(Option, gpu_only=True)

_BLOCKS, _THREADS, _POSITIVE = whole(0, 4096), whole(64, 1024, 64), whole(1)
_UNROLL, _WORD, _TEMPORAL, _MEMORY = whole(1, 32), one_of(1, 2, 4), whole(0, 3), whole(0, len(MEMORY_TYPES) - 1)
_GPU_KINDS, _CPU_KINDS = (
    ", ".join(f"{number}={name}" for number, name in enumerate(names)) for names in (MEMORY_TYPES, CPU_MEMORY_TYPES)
)
_TESTS = several(whole(1, 16), dma=range(1, 9), gfx=range(9, 17), fast=(1, 2, 7, 8, 9, 10, 15, 16))
_SWEPT_MEMORY = letters("CGFUMBDKHPN")

_COMMON = (
    _common("ALWAYS_VALIDATE", "0", SIGNED, "Check the data: 1 = after every iteration, -1 = never"),
    _common("NUM_ITERATIONS", "10", SIGNED, "Timed iterations a round; -N = N seconds, 0 = cycle until stopped"),
    _common("NUM_WARMUPS", "3", whole(), "Untimed iterations before each round"),
    _rare("NUM_SUBITERATIONS", "1", whole(1, 1_000_000), "Repeats within an iteration; times are divided by it"),
    _rare("CONTINUE_ON_ERROR", "0", FLAG, "1 = go on to the next round after wrong data"),
    _rare("VALIDATE_SOURCE", "0", FLAG, "1 = check the sources too"),
    _rare("FILL_PATTERN", "unset", kinds.HEX, "Hex digits that are repeated over every source"),
    _rare("FILL_COMPRESS", "unset", kinds.PERCENTAGES, "Shares of 64-byte lines: random, and zeroed by 1, 2, 4, 32"),
    _rare("BYTE_OFFSET", "0", whole(0, 2**30, 4), "Where the data starts within each buffer"),
    _kernel("GFX_BLOCK_SIZE", "auto", _THREADS, "Threads a block"),
    _kernel("GFX_UNROLL", "auto", _UNROLL, "Loads that a thread has in flight"),
    _kernel("GFX_WORD_SIZE", "auto", _WORD, "32-bit words an access"),
    _kernel("GFX_TEMPORAL", "auto", _TEMPORAL, "Non-temporal: 0 = nothing, 1 = loads, 2 = stores, 3 = both"),
    _rare("SHOW_ITERATIONS", "0", FLAG, "1 = print every iteration"),
    _rare("SHOW_PERCENTILES", "unset", several(whole(1, 99)), "Percentiles of the duration to print"),
    _rare("SHOW_DETAILS", "0", FLAG, "1 = print each round's transfers too"),
    _rare("SHOW_BORDERS", "1", FLAG, "0 = tables without borders"),
    _rare("OUTPUT_TO_CSV", "0", FLAG, "1 = tables with commas"),
    _rare("HIDE_ENV", "0", FLAG, "1 = leave out this listing"),
    _rare("TB_DUMP_CFG_FILE", "unset", TEXT, "Config file to write the rounds that ran to"),
    _cluster("IB_GID_INDEX", "-1", whole(-1, 255), "RoCE GID; -1 = the best", nccl_name="NCCL_IB_GID_INDEX"),
    _cluster("IB_PORT_NUMBER", "1", whole(1, 255), "Port of each NIC"),
    _cluster("IP_ADDRESS_FAMILY", "4", one_of(4, 6), "4 or 6: the GID to prefer"),
    _cluster("ROCE_VERSION", "2", whole(1, 2), "RoCE version to prefer", nccl_name="NCCL_IB_ROCE_VERSION_NUM"),
    _cluster("NIC_CHUNK_BYTES", str(2**30), whole(4096, 2**30), "Largest work request"),
    _cluster("NIC_RELAX_ORDER", "1", FLAG, "1 = relaxed PCIe ordering"),
    _cluster("NIC_SERVICE_LEVEL", "0", whole(0, 15), "InfiniBand service level", nccl_name="NCCL_IB_SL"),
    _cluster("NIC_TRAFFIC_CLASS", "0", whole(0, 255), "RoCE traffic class", nccl_name="NCCL_IB_TC"),
    _cluster("TB_FORCE_SINGLE_POD", "0", FLAG, "1 = treat all hosts as one pod"),
    _cluster("TB_NIC_FILTER", ".*", kinds.REGEX, "Regular expression for the whole names of the NICs to use"),
)

_DEVICES_AND_MEMORY = (
    Option("MEM_TYPE", "0", _MEMORY, f"Kind of memory ({_GPU_KINDS})"),
    Option("GPU_MEM_TYPE", "0", _MEMORY, f"Kind of memory ({_GPU_KINDS})"),
    Option("CPU_MEM_TYPE", "0", whole(0, len(CPU_MEMORY_TYPES) - 1), f"Kind of host memory ({_CPU_KINDS})"),
    Option("NUM_GPU_DEVICES", "all", _POSITIVE, "Devices used on each rank"),
    Option("NUM_CPU_DEVICES", "all", whole(), "NUMA nodes used on each rank"),
    Option("NUM_QUEUE_PAIRS", "0", whole(0, 1024), "Queue pairs of each NIC transfer; 0 = none beside the direct ones"),
    _gpu("NUM_SUB_EXEC", "8", _BLOCKS, "Thread blocks of each GFX transfer; 0 = one a CU"),
    _gpu("NUM_GPU_SE", "0", _BLOCKS, "Thread blocks of each GFX transfer; 0 = one a CU"),
    Option("NUM_CPU_SE", "4", whole(1, 1024), "Threads of each CPU transfer"),
    _gpu("USE_DMA_EXEC", "0", FLAG, "0 = copy by GFX kernel, 1 = by DMA engine"),
    _gpu("USE_GPU_DMA", "0", FLAG, "0 = copy by GFX kernel, 1 = by DMA engine"),
    Option("USE_REMOTE_READ", "0", FLAG, "0 = the source device copies, 1 = the destination"),
    Option("USE_RDMA_READ", "0", FLAG, "0 = the source NIC writes, 1 = the destination's reads"),
    Option("STRIDE", "1", SIGNED, "Step by which the devices are ordered"),
    Option("GROUP_SIZE", "all", _POSITIVE, "Devices in each ring or group; must divide their total"),
    Option("RING_SIZE", "all", _POSITIVE, "Devices in each ring; must divide their total"),
)

_CONFIGS = (
    Option("SAMPLING_FACTOR", "1", whole(1, 1024), "With size 0: sizes from one power of two to the next"),
    Option("SWEEP_MIN_POW2", "10", whole(2, 40), "With size 0: the first power of two"),
    Option("SWEEP_MAX_POW2", "29", whole(2, 40), "With size 0: the last power of two"),
    Option("MIN_VAR_SUBEXEC", "1", whole(1, 4096), "With 0 sub-executors: the fewest to try"),
    Option("MAX_VAR_SUBEXEC", "0", _BLOCKS, "With 0 sub-executors: the most to try; 0 = a GPU's share of CUs"),
)

_PAIRS_AND_GROUPS = (
    Option("P2P_MODE", "0", whole(0, 2), "0 = one way and two ways, 1 = one way, 2 = two ways"),
    Option("PARALLEL_LVL", "0", FLAG, "0 = one pair at a time, 1 = a pair for each pair of ranks"),
    Option("PARALLEL_NODE", "1", FLAG, "0 = one pair of ranks at a time, 1 = all in parallel"),
    Option("NIC_PARALLEL_LEVEL", "all", _POSITIVE, "NIC pairs that two ranks run at once"),
    Option("OUTPUT_FORMAT", "1", FLAG, "0 = a list, 1 = a matrix"),
    Option("SRC_MEM_TYPE", "0", whole(0, 4), "Kind of the sources' memory, as MEM_TYPE or CPU_MEM_TYPE"),
    Option("DST_MEM_TYPE", "0", whole(0, 4), "Kind of the destinations' memory, as MEM_TYPE or CPU_MEM_TYPE"),
    Option("USE_CPU_MEM", "0", FLAG, "1 = host memory in place of the GPUs'"),
    Option("USE_CPU_SRC_MEM", "0", FLAG, "1 = sources in host memory"),
    Option("USE_CPU_DST_MEM", "0", FLAG, "1 = destinations in host memory"),
    Option("A2A_MODE", "0", TEXT, "0 = copy, 1 = read only, 2 = write only, S:D = S sources and D destinations"),
    Option("A2A_LOCAL", "0", FLAG, "1 = each device to itself too"),
    Option("A2A_DIRECT", "1", FLAG, "1 = only GPUs that are one hop apart"),
    Option("NUM_RESULTS", "1", whole(0, 1024), "With several ranks: the slowest and fastest to show of each cell"),
    Option("GROUP_STRIDE", "1", SIGNED, "Step by which members are ordered before they are cut into groups"),
    Option("NUM_GROUPS", "1", _POSITIVE, "Groups; must divide the members"),
    Option("PLANE_STRIDE", "1", SIGNED, "Step by which NICs are ordered before they are cut into planes"),
    Option("NUM_PLANES", "1", _POSITIVE, "Planes; must divide the NICs"),
    Option("NUM_LAPS", "1000", whole(1, 1_000_000), "Round trips an iteration"),
)

_SWEEPS = (
    Option("LOCAL_IDX", "0", whole(), "The device that executes"),
    Option("EXE_INDEX", "0", whole(), "The device that executes"),
    Option("REMOTE_IDX", "1", whole(), "The other device"),
    Option("USE_FINE_GRAIN", "0", FLAG, "1 = fine-grained memory"),
    Option("SWEEP_MIN", "1", _POSITIVE, "First count of the sweep"),
    Option("SWEEP_MAX", "all", whole(), "Last count of the sweep; 0 = all"),
    Option("SWEEP_DIR", "0", FLAG, "0 = write to the peers, 1 = read from them"),
    Option("SWEEP_SRC", "CG", _SWEPT_MEMORY, "Memory letters of the sources"),
    Option("SWEEP_EXE", "CDG", letters("".join(sorted(NAME_BY_LETTER))), "Executor letters"),
    Option("SWEEP_DST", "CG", _SWEPT_MEMORY, "Memory letters of the destinations"),
    Option("SWEEP_TEST_LIMIT", "0", whole(), "Rounds after which the sweep ends; 0 = no limit"),
    Option("SWEEP_TIME_LIMIT", "0", whole(), "Seconds after which the sweep ends; 0 = no limit"),
    Option("SWEEP_SEED", "auto", SIGNED, "Seed of the random choices; auto = the time"),
    Option("SWEEP_RAND_BYTES", "0", FLAG, "1 = a random size for each transfer"),
    Option("SWEEP_XGMI_MIN", "0", whole(), "Fewest XGMI hops of a transfer"),
    Option("SWEEP_XGMI_MAX", "-1", whole(-1), "Most XGMI hops of a transfer; -1 = no limit"),
    Option("SWEEP_FILE", "unset", TEXT, "Config file to write the rounds that ran to"),
    Option("NUM_SUB_EXECS", "all", several(whole(1, 4096)), "Counts of thread blocks to try; all = one a CU"),
    Option("BLOCKSIZES", "256", several(_THREADS), "Threads a block to try"),
    Option("UNROLLS", "4", several(_UNROLL), "Unroll factors to try"),
    Option("WORDSIZES", "4", several(_WORD), "Word sizes to try"),
    Option("TEMPORAL_MODES", "auto", several(_TEMPORAL), "Values of GFX_TEMPORAL to try"),
    Option("SHOW_MIN_ONLY", "1", FLAG, "0 = the fastest executor beside the slowest"),
    Option("USE_SPRAY", "0", FLAG, "1 = one transfer a GPU, with many destinations"),
    Option("GFX_TRANSFER", "R0G0->R0G0->R0G0", TEXT, "The transfer to tune"),
    Option("NUM_TRANSFERS", "1", _POSITIVE, "Entries in GFX_TRANSFER"),
    Option(
        "TIMING_MODE", "-1", whole(-1, 2), "0 = the host's clock, 1 = the executor's, 2 = the transfer's, -1 = auto"
    ),
    Option("ELEM_BYTES", "16,8", several(one_of(4, 8, 16)), "Bytes an access to try"),
    Option("TEMPORAL_MASK", "3", whole(1, 3), "Loads to try: 1 = plain, 2 = non-temporal, 3 = both"),
    Option("NUM_BUFFERS", "2", whole(1, 1024), "Times the size that each GPU reads, to defeat the caches"),
    Option("CRITERIA", "0", whole(0, 2), "What makes a setting the best: 0 = its maximum, 1 = mean, 2 = minimum"),
    Option("GPU_INDICES", "all", several(whole()), "The GPUs to test"),
    Option("SHOW_EXTRA", "0", FLAG, "1 = print each GPU's best setting too"),
    Option("SIZE_LIST", "auto", several(SIZE), "Sizes to test; auto = 1K, 16M and 256M, or the command's size"),
    Option("GFX_SE_LIST", "auto", several(whole(1, 4096)), "Counts of thread blocks to test; auto = 1, and one a CU"),
    Option("SE_MAX_BYTES", "128M", SIZE, "Most bytes that one thread block is given"),
    Option("TEST_LIST", "all", _TESTS, "The tests to run: numbers, ranges, dma, gfx or fast"),
    Option("RUN_PARALLEL", "1", FLAG, "0 = one GPU at a time"),
)

_CHECKS = (
    Option("SUSPECTS", "unset", TEXT, "Parts to follow up, with commas: R1:G2, node01:mlx5_2, R1:G2>R0:G3, node01"),
    Option("DEADLINE", "50", whole(0, 86_400), "Seconds within which the command ends, start-up included; 0 = none"),
    Option("REQUIREMENTS", "unset", TEXT, "File of floors and counts, by its path or its bundled name"),
    Option("RUN_ALLREDUCE", "1", FLAG, "0 = leave out the allreduce step"),
    Option("LIMIT_UDIR", "unset", kinds.RATE, "Floor in GB/s of each way between the host and a GPU"),
    Option("LIMIT_BDIR", "unset", kinds.RATE, "Floor in GB/s of both those ways together"),
    Option("LIMIT_A2A", "unset", kinds.RATE, "Floor in GB/s of each link in a host's all-to-all"),
)

_OPERATIONS = (
    Option("MIN_SAMPLE_MS", "20", whole(0, 1000), "Calls follow each other until a sample lasts so long"),
    Option("MIN_BYTES", "auto", SIZE, "First size, which then doubles; auto = 8M"),
    Option("MAX_BYTES", "auto", SIZE, "Last size; auto = 16G, or 64M on cpu"),
    _gpu("USE_GRAPH", "0", FLAG, "1 = launch the calls as one graph"),
    _gpu("PCIE_ONLY", "0", FLAG, "1 = through host memory, not by XGMI or NVLink", nccl_name="NCCL_P2P_DISABLE"),
)

_ROUTINES = Kind(f"a list with commas of {', '.join(routines.ROUTINES)}", routines.read_names)
_SPARSE = (
    Option("SPARSE_MATRIX", "unset", TEXT, "Matrix Market file to use in place of the 27-point stencil"),
    Option("SPARSE_ROUTINES", "all", _ROUTINES, "The routines to run, with commas"),
)

_GROUPS = (_COMMON, _DEVICES_AND_MEMORY, _CONFIGS, _PAIRS_AND_GROUPS, _SWEEPS, _CHECKS, _OPERATIONS, _SPARSE)
OPTIONS = {option.name: option for group in _GROUPS for option in group}
