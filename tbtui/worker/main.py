"""Starts a rank, and ends it so that no other is left waiting."""

import ctypes
import os
import signal
import socket
import sys
import threading
import time
import traceback
from typing import NoReturn

from tbtui import __version__
from tbtui.engine.select import preload
from tbtui.errors import Status, StuckError, UsageError
from tbtui.protocol import launched_as
from tbtui.record.events import Refusal
from tbtui.worker.channel import Channel

_PR_SET_PDEATHSIG = 1
# Launchers drop the output that they have not yet passed on, and may end the front end too.
_LAST_WORDS_SECONDS = 0.5


def main(version: str, backend: str, ranks: str) -> NoReturn:
    if sys.platform == "linux":
        # Open MPI 5 can leave a rank behind when its launcher is killed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    channel = Channel()
    loading = threading.Thread(target=preload, args=[backend], daemon=True)
    loading.start()
    try:
        if version != __version__:
            raise UsageError(
                f"{socket.gethostname()} has tbtui {__version__}, and the front end has {version}. Install the same "
                "version everywhere, or point --worker-command at a Python that has it."
            )
        from tbtui.worker.team import join_world

        world, host = join_world(int(ranks) or (launched_as() or (0, 0))[1])
    except UsageError as error:
        channel.send(Refusal(str(error)))
        time.sleep(_LAST_WORDS_SECONDS)
        os._exit(Status.USAGE)
    loading.join()

    from mpi4py import MPI

    try:
        from tbtui.worker.rank import serve

        in_order = serve(world, host, channel)
    except StuckError as error:
        channel.report_failure(f"R{world.comm.rank} on {socket.gethostname()}: {error}")
        in_order = False
    except Exception as error:
        traceback.print_exc()
        channel.report_failure(f"R{world.comm.rank} on {socket.gethostname()} failed: {type(error).__name__}: {error}")
        in_order = False
    if not in_order:
        # Left alone, the others would wait for ever.
        time.sleep(_LAST_WORDS_SECONDS)
        world.comm.Abort(Status.BROKE_OFF)
    MPI.Finalize()
    # Not os._exit: MPICH takes leave of its launcher in an exit handler, and without that the rest are killed.
    sys.exit(0)
