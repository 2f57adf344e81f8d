"""Tab in real shells, set up by the lines in docs/install.md."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import ROOT, Terminal, require

pytestmark = pytest.mark.system

SHELLS = {"bash": "--norc", "zsh": "--no-rcs", "fish": "--private"}
# The ! shows where the cursor was left.
PRESSES = {
    "tbtui run podr\t--set STRI\t!": "tbtui run podring --set STRIDE=!",
    "tbtui result summ\t-r hy\t!": "tbtui result summary -r hygon_bw !",
    "tbtui run mi\t!": "tbtui run mine.cfg !",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell, tmp_path):
    program = require(shutil.which(shell), shell)
    (tmp_path / "mine.cfg").touch()
    (tmp_path / "set_up").write_text(
        re.search(rf"```{shell}\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)[1]
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment |= {"HOME": str(tmp_path), "TERM": "xterm", "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    # Or fish starts to read every manual page, in the background.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    terminal = Terminal([program, SHELLS[shell]], (120, 24), env=environment, cwd=tmp_path)
    try:
        terminal.press("source ./set_up; echo ready | tr a-z A-Z\r")
        terminal.wait_for("READY")
        for keys, line in PRESSES.items():
            terminal.press(keys)
            terminal.wait_for(line)
            terminal.press("\x15")
    finally:
        terminal.child.close(force=True)
