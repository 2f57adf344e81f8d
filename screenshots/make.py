"""Makes every picture in this folder: python screenshots/make.py

They show h100.jsonl, a run recorded on a real GPU, and runs on CPU stand-ins that this script starts.
Those with faults are of synthetic runs, and say so.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tbtui.cli.pick import make_picker
from tbtui.plan.sparse.routines import ROUTINES
from tbtui.record.files import runs_folder
from tbtui.record.playback import Playback
from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, screenshot
from tbtui.ui.tabs import KEYS

HERE = Path(__file__).parent
CPU_RUNS = {
    "rings-80x24": ("podring --set STRIDE=4 --set GROUP_SIZE=4", (80, 24)),
    "ring-of-72": ("rings 1M --ranks 9 --devices 8", (160, 44)),
    "size-sweep": ("cmdline 0 1 1 G0 G0 G1 --set SWEEP_MAX_POW2=25", (110, 26)),
}


def save(name, app, size, keys=()):
    (HERE / f"{name}.svg").write_text(screenshot(app, size, keys), encoding="utf-8")


def picture(name, record, size, keys=()):
    """The replay at nine tenths of its length."""
    playback = Playback(record, clock=lambda: 0)
    playback.seek(0.9 * playback.whole.t)
    save(name, Monitor(playback), size, keys)


def pictures_of_the_picker():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        runs_folder().mkdir(parents=True)
        shutil.copy(HERE.parent / "docs" / "h100.jsonl", runs_folder())
        form = ["slash", *"podp2p", "enter", "enter", *"64M", *["down"] * 9, "space", "down", "2", "wait:1500"]
        for name, keys in {"picker": ["down", "down"], "picker-form": form}.items():
            save(name, make_picker(), (110, 32), keys)


def pictures_of_faults():
    sys.path.insert(0, str(HERE.parent / "tests"))
    from fabrics import made_up
    from made_operations import allreduce, sparse
    from synthetic import measured

    run, _ = made_up(32, False).plant(np.random.default_rng(1), 3, noise=0.01, loss=0.3)
    save("verdict", Monitor(Still(run)), (110, 20), ["v"])
    save("matrix", Monitor(Still(run)), (110, 42), [KEYS["matrix"]])
    save("many-rings", Monitor(Still(measured(name="rings", ranks=256, devices=8, RING_SIZE=32))), (110, 28))
    run = allreduce(4, 8, 8, [2**power for power in range(23, 35)], slow=2, synthetic=True)
    save("allreduce", Monitor(Still(run)), (114, 30))
    save("sparse", Monitor(Still(sparse(routines=list(ROUTINES), slow="R1:G2", synthetic=True))), (114, 30))


def main():
    gpu_record = HERE.parent / "docs" / "h100.jsonl"
    picture("rings", gpu_record, (110, 34))
    for name, keys in {
        "links": ["2"],
        "history": ["2", "m", "down", "m", "down", KEYS["history"]],
        "detail": ["2", "enter"],
        "summary": [KEYS["summary"]],
        "hosts": [KEYS["hosts"]],
        "log": [KEYS["log"]],
        "help": ["question_mark"],
    }.items():
        picture(name, gpu_record, (110, 28), keys)
    for name, (arguments, size) in CPU_RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = f"-m tbtui run {arguments} --backend cpu --duration 6 --record run.jsonl"
            subprocess.run([sys.executable, *command.split()], cwd=folder, check=True, capture_output=True)
            picture(name, Path(folder) / "run.jsonl", size)
    pictures_of_faults()
    pictures_of_the_picker()


if __name__ == "__main__":
    main()
