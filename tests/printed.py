"""Logs in the layouts of nccl-tests, rccl-tests, rocHPCG and rocsparse-bench. Every figure and host is made up."""

from tbtui.record.logs.hints import Hints
from tbtui.rules.sources import read_results

SIZES = (2**20, 2**23, 2**26)
# redop, root, whether `count` is one rank's share, whether the in-place side is checked.
PROGRAMS = {
    "allreduce": ("sum", -1, False, True),
    "reducescatter": ("sum", -1, True, True),
    "reduce": ("sum", 0, False, True),
    "broadcast": ("none", 0, False, True),
    "allgather": ("none", -1, True, True),
    "alltoall": ("none", -1, True, False),
    "sendrecv": ("sum", -1, False, False),
    "gather": ("none", 0, True, True),
}


def row(operation, size, ranks=8, gbps=100.0, wrong="0", checked=True, type_="float"):
    redop, root, shared, in_place = PROGRAMS[operation]
    others = (ranks - 1) / ranks
    factor = 2 * others if operation == "allreduce" else others if shared else 1
    text = f"{size:12}  {size // (2 if type_ == 'half' else 4) // (ranks if shared else 1):12}  {type_:>8}"
    text += f"  {redop:>6}  {root:6}"
    for rate, check in ((gbps, wrong if checked else "N/A"), (gbps + 1, "0" if checked and in_place else "N/A")):
        text += f"  {size / rate / 1000:7.2f}  {rate:6.2f}  {rate * factor:6.2f}  {check:>5}"
    return text + "\n"


def table(operation="allreduce", ranks=8, hosts=("n1",), sizes=SIZES, graph=0, model="AMD Instinct MI300X", **rows):
    each = ranks // len(hosts) if hosts else 0
    return (
        f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: 8(factor) warmup iters: 5 iters: 20 "
        f"agg iters: 1 validation: 1 graph: {graph}\n#\n# Using devices\n"
        + "".join(
            f"#  Rank {n:2} Group  0 Pid {n + 700:6} on {hosts[n // each]:>10} device {n % each:2} "
            f"[0000:{n % each:02x}:00] {model}\n"
            for n in range(ranks if hosts else 0)
        )
        + "#\n#                                   out-of-place                       in-place\n"
        "#   size   count   type   redop   root   time   algbw   busbw #wrong   time   algbw   busbw #wrong\n"
        "#    (B)   (elements)                    (us)  (GB/s)  (GB/s)          (us)  (GB/s)  (GB/s)\n"
        + "".join(row(operation, size, ranks, **rows) for size in sizes)
        + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 175 \n#\n"
    )


def hpcg(invalid=False):
    parts = {"DDOT": 171.5, "WAXPBY": 92.5, "SpMV": 160.5, "MG": 230.5, "Total": 210.5, "Final": 208.5}
    return (
        "rocHPCG version: 0.8.8-abc (based on hpcg-3.1)\n\nSetup Phase took 0.14 sec\n\n"
        "Local domain: 560 x 280 x 280\nGlobal domain: 1120 x 560 x 560\nProcess domain: 2 x 2 x 2\n\n"
        "Total Time: 61.25 sec\nSetup Time: 0.14 sec\nOptimization Time: 0.31 sec\n"
        + "\n*** WARNING *** INVALID RUN\n\n" * invalid
        + "".join(
            f"{part:6} = {8 * rate:7.1f} GFlop/s ({64 * rate:7.1f} GB/s)   "
            f"{rate:7.1f} GFlop/s per process ({8 * rate:7.1f} GB/s per process)\n"
            for part, rate in parts.items()
        )
    )


def sparse(routine="csrmv", device=0, gflops=123.45, m=4096):
    cells = {"transA": "NT", "M": m, "N": m, "nnz_A": 27 * m, "alpha": "1.00", "beta": "0.00", "GFlop/s": gflops}
    cells |= {"GB/s": "812.34", "analysis msec": "7.50", "msec": "0.25", "iter": 10, "verified": "no"}
    cells |= {"function": routine, "import": "rand", "ctype": "f64_r", "itype": "i32", "jtype": "i32"}
    lines = ("".join(f"{cell!s:17}" for cell in line) for line in (cells, cells.values()))
    banner = f"Using device ID {device} (AMD Instinct MI300X) for rocSPARSE\n-----\nrocSPARSE version: 3.2.1-abc\n\n"
    return banner + "\n".join(lines) + "\n"


def write(folder, logs):
    for name, text in logs.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return [folder / name for name in logs]


def results(folder, *logs, **hints):
    return read_results(write(folder, {f"{n}.log": text for n, text in enumerate(logs)}), Hints(**hints))


def by_node(found):
    rows = (zip(found.metrics, found.row(node), strict=True) for node in range(len(found.nodes)))
    assert len(set(found.nodes)) == len(found.nodes)
    return {node: {k: v for k, v in row if v is not None} for node, row in zip(found.nodes, rows, strict=True)}


def metrics(folder, *logs, **hints):
    """Of the only node."""
    (found,) = by_node(results(folder, *logs, **hints)).values()
    return found


def benchmarks(found):
    return {name.partition("/")[0] for name in found}
