"""The line that installs a missing extra. It names the packages, so it works from any folder and any source."""

import shlex
import sys

# As in pyproject.toml, which is not installed.
EXTRAS = {
    "local": ["mpich>=4.2.3"],
    "rocm": ["cupy-rocm-7-0>=14.2", "hip-python>=7.0"],
    "cuda": ["cupy-cuda13x>=14.2", "cuda-bindings>=13.0.1", "nvidia-ml-py>=12.560"],
    "rdma": ["ibverbs==2026.10.22"],
}
OF_BACKEND = {"hip": "rocm", "cuda": "cuda"}


def pip_line(packages: list[str], python: str = sys.executable) -> str:
    return shlex.join([python, "-m", "pip", "install", *packages])


def extra(name: str, python: str = sys.executable) -> str:
    """What follows "install". Words about a record give `python`, since the reader's is not the ranks'."""
    return f"tbtui's {name} extra ({pip_line(EXTRAS[name], python)})"


NO_MPI = f"Load your site's MPI, or install {extra('local')}."
