"""A steered run through the hip back end, on fake GPUs."""

import fake_hip
import pytest
from test_steering import Live

pytestmark = pytest.mark.system


def test_size_executor_and_memory_change_on_two_ranks(tmp_path, tmp_path_factory, monkeypatch):
    rocm = fake_hip.build(tmp_path_factory.getbasetemp(), ())
    for name, value in (fake_hip.environment(rocm) | {"FAKE_HIP_LOG": str(tmp_path / "log")}).items():
        monkeypatch.setenv(name, value)
    live = Live("podring 64K --backend hip --ranks 2", tmp_path / "run.jsonl")
    try:
        for wish in (("podring", "4M", ("USE_DMA_EXEC=1",)), ("podring", "64K", ("MEM_TYPE=2",)), ("podring", "64K")):
            assert live.change(*wish) is None
            live.await_ticks()
        assert "is free" in live.change("podring", "512G")
        live.await_ticks()
        live.session.stop("stopped")
        assert [phase.validation for phase in live.ended().phases] == ["passed"] * 4
    finally:
        live.pool.close(patient=False)
    assert set((tmp_path / "log").read_text().split()) == {"default", "uncached", "GFX", "DMA", "IPC"}
