"""What the front end and the ranks agree on, besides events."""

import os

START_COMMAND = b"start\n"
STOP_COMMAND = b"stop\n"
PAUSE_COMMAND = b"pause\n"
RESUME_COMMAND = b"resume\n"
# The job of the next phase follows it.
CHANGE_COMMAND = b"change\n"
# Rank 0 sends it several times a second while all ranks answer.
HEARTBEAT = b"{}\n"
# MPICH's launcher dies if a rank's input pipe fills up. So a large job goes in pieces, each ending like this, and
# rank 0 asks for the next.
PIECE_BYTES = 32 * 1024
TO_BE_CONTINUED = b"\\\n"
NEXT_PIECE = b"{...}\n"
# Opens the line on which a rank says why it is about to abort.
FAILURE_MARK = "tbtui rank failure: "

# What launchers tell a process of its rank and of their number.
_RANK_VARIABLES = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def launched_as() -> tuple[int, int] | None:
    """This process's rank and the number of ranks, if srun or mpirun started it."""
    by_mpirun = "OMPI_COMM_WORLD_RANK" in os.environ or "MPI_LOCALNRANKS" in os.environ
    if _in_interactive_step() and not by_mpirun:
        return None
    for rank, size in _RANK_VARIABLES:
        if rank in os.environ and size in os.environ:
            return int(os.environ[rank]), int(os.environ[size])
    return None


def _in_interactive_step() -> bool:
    """The shell of `srun --pty` is a task too. Its variables are passed on to further steps, but not its terminal."""
    if "SLURM_PTY_PORT" not in os.environ:
        return False
    import psutil

    return psutil.Process().terminal() is not None
