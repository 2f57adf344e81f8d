"""Every bundled preset, from the command to its end."""

import pytest
from harness import CHECKS, assert_runs_to_its_end

from tbtui.plan import preset
from tbtui.record.operations import COLLECTIVES

NAMES = list(preset.bundled())
NEED_A_GPU = {"a2asweep", "gfxsweep", "hbm", *(name for name in NAMES if name.endswith("latency"))}


@pytest.mark.system
@pytest.mark.parametrize("name", NAMES)
def test_on_cpu(tbtui, name):
    if name in NEED_A_GPU:
        refused = tbtui(f"run {name} --backend cpu")
        assert (refused.returncode, "GPU" in refused.stderr) == (2, True), refused.stderr
    else:
        assert_runs_to_its_end(tbtui, name, "64K --backend cpu")


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_on_a_gpu(tbtui, name):
    assert_runs_to_its_end(tbtui, name, "64M --share" if name in COLLECTIVES else "--share --devices 3 --fold")


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["podp2p", "poda2a", "a2a", "nicp2p", "a2a_latency", "smoketest"])
def test_on_a_gpu_with_two_ranks(tbtui, name):
    assert_runs_to_its_end(tbtui, name, "16M --share --ranks 2 --devices 2 --fold")


@pytest.mark.gpu
@pytest.mark.parametrize("name", CHECKS)
def test_one_gpu_has_no_peers(tbtui, name):
    assert_runs_to_its_end(tbtui, name, "--share --devices 1")
