"""The kernels through AMD's compiler, and our calls against what the cupy-rocm wheel has."""

import re
import subprocess
import sys
from pathlib import Path

import fake_hip
import pytest
from harness import ROOT

from tbtui.engine import kernels
from tbtui.engine.backend import Copy
from tbtui.engine.sparse import kernels as sparse_kernels
from tbtui.plan.sparse.shape import BLOCKS
from tbtui.record.events import Tuning

pytestmark = pytest.mark.system
HERE = Path(__file__).parent


def assembly_of(options, architecture, folder, source=kernels.SOURCE):
    command = [sys.executable, HERE / "compile_hip.py", fake_hip.hiprtc(), source, architecture, *options]
    subprocess.run(command, cwd=folder, check=True)
    return "".join(path.read_text() for path in folder.rglob("*.s"))


@pytest.mark.parametrize(("architecture", "non_temporal"), [("gfx90a", "glc slc"), ("gfx942", "nt")])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (3, 3)])
def test_the_kernels_compile(tmp_path, architecture, non_temporal, shape):
    copy = Copy(None, None, *((0,) * count for count in shape))
    variant = kernels.variant_for([copy], Tuning(), best_temporal=3)
    assembly = assembly_of(variant.options, architecture, tmp_path)

    assert set(re.findall(r"\.amdhsa_kernel (\w+)", assembly)) == {"copy", "ping_pong", "fill", "compare"}
    for access in ("load", "store"):
        assert len(re.findall(rf"global_{access}_dwordx4 .* {non_temporal}", assembly)) >= variant.unroll
    assert re.search(r"s_memrealtime.*buffer_wbl2.*s_memrealtime", assembly, re.DOTALL)
    assert set(re.findall(r"\.vgpr_spill_count: +(\d+)", assembly)) == {"0"}
    assert set(re.findall(r"\.wavefront_size: +(\d+)", assembly)) == {"64"}
    assert set(re.findall(r"\.max_flat_workgroup_size: +(\d+)", assembly)) == {str(kernels.THREADS)}


@pytest.mark.parametrize(("words", "access"), [(1, "dword"), (2, "dwordx2")])
def test_the_variables_reach_the_assembly(tmp_path, words, access):
    assembly = assembly_of(kernels.Variant(temporal=1, threads=192, unroll=3, words=words).options, "gfx942", tmp_path)
    assert re.findall(r"global_(\w+) .* nt", assembly) == [f"load_{access}"] * 3
    # The ping-pong's flags must pass every cache.
    assert re.search(r"global_load_dword .* sc0 sc1", assembly)
    assert re.search(r"global_store_dword .* sc0 sc1", assembly)


def test_on_mi200_a_flag_is_written_out_of_the_l2_and_polled_past_it(tmp_path):
    assembly = assembly_of(kernels.Variant(temporal=3).options, "gfx90a", tmp_path)
    [ping_pong] = re.findall(r"^ping_pong:.*?\.amdhsa_kernel", assembly, re.DOTALL | re.MULTILINE)
    accesses = " ".join(re.findall(r"global_(?:load|store)_dword\b|buffer_\w+l2", ping_pong))
    assert "global_store_dword buffer_wbl2" in accesses
    assert "global_load_dword buffer_invl2" in accesses


@pytest.mark.parametrize(("architecture", "routine"), [("gfx90a", "bsrmm"), ("gfx942", "gebsrmm")])
def test_the_sparse_kernels_compile(tmp_path, architecture, routine):
    assembly = assembly_of(sparse_kernels.options(BLOCKS[routine]), architecture, tmp_path, sparse_kernels.SOURCE)
    launched = re.findall(r'_launch\(\s*"(\w+)"', (ROOT / "tbtui/engine/sparse/launches.py").read_text())
    assert set(re.findall(r"\.amdhsa_kernel (\w+)", assembly)) == set(launched)
    assert set(re.findall(r"\.vgpr_spill_count: +(\d+)", assembly)) == {"0"}


def test_cupy_links_every_sparse_call_to_hipsparse_and_none_that_our_kernels_stand_for():
    [bindings] = fake_hip.tool("cupy-rocm").glob("cupy_backends/cuda/libs/cusparse.*.so")
    bound = bindings.read_bytes()
    linked = {name.decode().lower() for name in re.findall(rb"\0hipsparse(\w+)(?=\0)", bound)}
    names = set(re.findall(r"\bapi\.(\w+)", (ROOT / "tbtui/engine/sparse/library.py").read_text()))
    calls = {name.lower() for name in names if name[0].islower()}
    assert {"spmv", "spsm_solve"} <= calls
    assert calls | {"dcsrgeam2", "dcsrgemm2"} <= linked
    assert not [name for name in linked if re.search("axp|rot$|roti|gemvi|bsrmm|sddmm|spsv", name)]


def test_no_call_is_one_that_cupy_stubs():
    """A stub fails without calling HIP, so the wheel does not link to the function of its name."""

    def stubbed(names):
        linked = {name.removesuffix("R0600").lower() for name in fake_hip.cupy_imports()}
        renamed = {"hostAlloc": "hostMalloc", "freeHost": "hostFree"}
        return {name for name in names if f"hip{renamed.get(name, name).lower()}" not in linked}

    source = "".join(path.read_text() for path in ROOT.glob("tbtui/engine/*.py") if "import cupy" in path.read_text())
    calls = set(re.findall(r"runtime\.(\w+)\(", source) + re.findall(r'_call\("(\w+)"', source))
    assert {"malloc", "mallocManaged", "memcpyAsync", "ipcOpenMemHandle"} <= calls
    assert not stubbed(calls)
    known_stubs = {"hostRegister", "ipcGetEventHandle", "memcpy2D", "mallocAsync"}
    assert stubbed(known_stubs) == known_stubs
