"""What srun's messages and squeue say of a job."""

import re
import subprocess
import threading
import time

QUEUED = re.compile(r"job (\d+) queued and waiting")
ALLOCATED = "has been allocated resources"
_ASK_SECONDS = 2
# Open MPI ends the rank itself, before tbtui could say so.
_NO_PMIX = re.compile(r"OPAL ERROR: Unreachable in file (?:ext|pmix)")
_ENDINGS = {
    r"mpi/pmi2: invalid client request": (
        "MPICH's UCX address is longer than the lines that Slurm's pmi2 reads. "
        "Use the site's MPI, or set MPIR_CVAR_CH4_NETMOD=ofi."
    ),
    r"DUE TO TIME LIMIT": "Slurm ended the job at its time limit.",
    r"DUE TO PREEMPTION": "Slurm preempted the job.",
    r"DUE TO NODE FAILURE|Node failure on": "Slurm ended the job because a node failed.",
    r"CANCELLED AT|allocation \d+ has been revoked|Job has been cancelled": "The Slurm job was cancelled.",
}


class SlurmJob:
    def __init__(self) -> None:
        self.id: str | None = None
        self.is_queued = False
        self.state = "Asking Slurm for nodes."
        self.ending: str | None = None
        self.cure = ""

    def note(self, line: str) -> None:
        if queued := QUEUED.search(line):
            self.id, self.is_queued, self.state = queued[1], True, f"Job {queued[1]} is queued."
            threading.Thread(target=self._watch_queue, daemon=True).start()
        elif ALLOCATED in line:
            self.is_queued, self.state = False, f"Job {self.id} has its nodes, and the ranks are starting."
        elif _NO_PMIX.search(line):
            self.cure = "Open MPI found no PMIx in the job. Give srun --mpi=pmix, if srun --mpi=list has it. "
        self.ending = self.ending or next((text for mark, text in _ENDINGS.items() if re.search(mark, line)), None)

    def _watch_queue(self) -> None:
        while self.is_queued:
            try:
                asked = subprocess.run(
                    ["squeue", "--noheader", f"--jobs={self.id}", "--format=%T|%r|%S"],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                )
            except OSError:
                return
            if self.is_queued and (found := re.fullmatch(r"(\w+)\|(.*)\|(.*)", asked.stdout.strip())):
                start = f", expected to start at {found[3]}" * found[3][:1].isdigit()
                self.state = f"Job {self.id} is {found[1]} ({found[2]}){start}."
            time.sleep(_ASK_SECONDS)
