"""What is installed on a host. Libraries load in other processes, because a broken one may crash or hang."""

import importlib.metadata
import json
import math
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from tbtui import __version__
from tbtui.doctor.findings import Finding
from tbtui.extras import NO_MPI, OF_BACKEND, extra
from tbtui.hardware import amd_smi, nvidia

_MPI = """
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
found = " ".join(MPI.Get_library_version().replace("\\0", "").splitlines()[0].split(",")[0].split())
"""
# Neither call creates a context, so a GPU that is in use is left alone.
_GPUS = """
from cupy.cuda import runtime
found = [
    (runtime.deviceGetPCIBusId(n).lower(), runtime.getDeviceProperties(n)["name"].decode())
    for n in range(runtime.getDeviceCount())
]
"""
_VERBS = "import ibverbs; found = True"
# Libraries print too.
_MARK = "tbtui found: "


class LoadError(Exception):
    pass


def load(code: str, seconds: float) -> Any:
    """What the code leaves in `found`."""
    # The alarm ends it even if this process is killed.
    start = f"import json, signal, sys; signal.alarm({math.ceil(seconds) + 1}); sys.path[:] = filter(None, sys.path)"
    argv = [sys.executable, "-c", f"{start}\n{code}\nprint('\\n{_MARK}' + json.dumps(found))"]
    try:
        ran = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        raise LoadError(f"no answer within {seconds:g} s, a part of --timeout") from None
    lines = [line.strip() for line in ran.stderr.splitlines() if any(map(str.isalpha, line))]
    if ran.returncode or _MARK not in ran.stdout:
        errors = [line for line in lines if "Error: " in line and not line.endswith(":")]
        raise LoadError((errors or lines or [f"status {ran.returncode}"])[-1][:200].rstrip("."))
    return json.loads(ran.stdout.rpartition(_MARK)[2].splitlines()[0])


def versions() -> dict[str, str]:
    # Of two with one name, Python imports the first.
    found = reversed(list(importlib.metadata.distributions()))
    installed = {(package.name or "").lower(): package.version for package in found}
    ours = ("mpi4py", "cupy", "hip-python", "ibverbs", "amdsmi", "nvidia-ml-py")
    packages = {name: version for name, version in sorted(installed.items()) if name.startswith(ours)}
    return {"tbtui": __version__, "Python": platform.python_version(), **packages}


def check_mpi(seconds: float) -> Finding:
    try:
        return Finding("ok", "MPI", load(_MPI, seconds))
    except LoadError as error:
        return Finding("problem", "MPI", f"mpi4py cannot load a library: {error}.", NO_MPI)


def find_gpus(backend: str, seconds: float) -> tuple[list[tuple[str, str]], Finding]:
    """The address and model of each GPU that a run would see."""
    try:
        gpus = load(_GPUS, seconds)
    except LoadError as error:
        cure = f"Install {extra(OF_BACKEND[backend])}, load the GPU driver, and ask for GPUs (--gpus-per-node)."
        return [], Finding("problem", "CuPy", f"It reaches no GPU: {error}.", cure)
    if not gpus:
        return [], Finding("problem", "CuPy", "It sees no GPU.", "Check *_VISIBLE_DEVICES and --gpus-per-node.")
    return gpus, Finding("ok", "CuPy", "It loads, and sees the GPUs.")


def check_gpu_tools(backend: str, installed: dict[str, str]) -> Iterator[Finding]:
    if backend == "hip":
        if hipcc := shutil.which("hipcc"):
            yield Finding("ok", "hipcc", hipcc)
        else:
            yield Finding("problem", "hipcc", "CuPy needs it, and it is not on PATH.", "Add /opt/rocm/bin to PATH.")
        if "hip-python" not in installed:
            yield Finding("problem", "hip-python", "It is not installed.", f"Install {extra('rocm')}.")
        if not amd_smi.library():
            cure = "Install the amdsmi of this host's ROCm: pip install /opt/rocm/share/amd_smi"
            yield Finding("warning", "AMD SMI", "It does not load, so throttling is not shown.", cure)
    if backend == "cuda" and not nvidia.library():
        text = "It does not load, so there is no telemetry and no pod."
        yield Finding("warning", "NVML", text, f"Install {extra('cuda')}, and load the GPU driver.")


def check_verbs(seconds: float) -> Finding:
    try:
        load(_VERBS, seconds)
    except LoadError as error:
        text = f"It does not load, so transfers between hosts go through MPI: {error}."
        return Finding("warning", "ibverbs", text, f"Install rdma-core, and {extra('rdma')}.")
    return Finding("ok", "ibverbs", "It loads.")
