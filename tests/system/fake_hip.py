"""Builds a ROCm for the real cupy-rocm wheel and hip-python: a fake runtime, and AMD's real compiler."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import ROOT, require

from tbtui.engine import kernels

HERE = Path(__file__).parent
BINDINGS = ["6.3", "7.0", "7.2", "10.0"]
# CuPy asks hipcc for nothing but its include folders.
_HIPCC = "#!/bin/sh\nprintf '#include <...> search starts here:\\n /nonexistent\\nEnd of search list.\\n' >&2\n"


def tool(name):
    path = ROOT / ".ci/tools" / name
    require(path.exists(), f"{name}, which .ci/hip installs")
    return path


def hiprtc():
    return Path(os.environ.get("TBTUI_TEST_HIPRTC") or tool("hip/lib/libhiprtc.so"))


def compile_with_amd_headers(*arguments):
    compiler = require(shutil.which("c++"), "a C++ compiler")
    subprocess.run(
        [compiler, "-std=c++17", "-D__HIP_PLATFORM_AMD__", f"-I{tool('hip-include')}", *arguments], check=True
    )


@functools.cache
def cupy_imports():
    """The ROCm symbols that the wheel links to, each with its version or ''."""
    listed = _inspect_cupy("nm", "-D", "--undefined-only").split()
    symbols = dict(word.partition("@")[::2] for word in listed)
    return {name: version for name, version in symbols.items() if name.lstrip("_").startswith(("hip", "roc", "nccl"))}


@functools.cache
def build(base, without):
    """A folder of libraries and hipcc. `without` names calls that this runtime lacks."""
    folder = Path(tempfile.mkdtemp(prefix="rocm", dir=base))
    versions = defaultdict(str)
    stand_ins = ["#include <cstdio>\n#include <cstdlib>"]
    for name, version in cupy_imports().items():
        versions[version] += f"{name}; "
        # The wheel registers its built-in kernels as it loads. Any other call that is not faked ends the process.
        body = "return nullptr;" if "egister" in name else f'fputs("{name} is not faked\\n", stderr); abort();'
        stand_ins.append(f'extern "C" __attribute__((weak)) void* {name}() {{ {body} }}')
    versions.pop("")
    nodes = [f"{version} {{ global: {names}}};" for version, names in versions.items()]
    (folder / "versions").write_text("\n".join([*nodes, f"hidden {{ local: {'; '.join(without) or 'none'}; }};"]))
    (folder / "stand_ins.cpp").write_text("\n".join(stand_ins))
    compile_with_amd_headers(
        *(
            "-shared",
            "-fPIC",
            "-O1",
            "-U_FORTIFY_SOURCE",
            f"-I{kernels.SOURCE.parent}",
        ),
        # The one variant that can run every shape of transfer.
        *kernels.Variant(3, sources=kernels.ANY_COUNT, destinations=kernels.ANY_COUNT).options,
        *(*HERE.glob("fake_hip_*.cpp"), folder / "stand_ins.cpp", "-o", folder / "libamdhip64.so"),
        f"-Wl,-Bsymbolic,-soname,libamdhip64.so,--version-script,{folder / 'versions'}",
    )
    for line in set(_inspect_cupy("objdump", "-p").splitlines()):
        if "NEEDED" in line and (name := line.split()[1]).startswith(("libamd", "libhip", "libroc", "librccl")):
            (folder / name).symlink_to("libamdhip64.so")
    # The compiler of ROCm 6, under the name that the wheel opens.
    link = f"-Wl,--no-as-needed,{hiprtc()},-rpath,{hiprtc().parent}"
    compile_with_amd_headers("-shared", "-xc++", os.devnull, link, "-o", folder / "libhiprtc.so.7")
    (folder / "hipcc").write_text(_HIPCC)
    (folder / "hipcc").chmod(0o755)
    return folder


def environment(folder, bindings=BINDINGS[-1]):
    return {
        "LD_LIBRARY_PATH": str(folder),
        "PATH": f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT}:{tool('cupy-rocm')}:{tool(f'hip-python-{bindings}')}",
        "FAKE_RCCL_FOLDER": str(folder),
        "CUPY_CACHE_DIR": str(folder.parent / "cupy-cache"),
    }


def _inspect_cupy(*command):
    return subprocess.check_output([*command, *tool("cupy-rocm").rglob("*.so")], text=True)
