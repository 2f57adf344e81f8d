"""What rank 0 says of a phase before its load begins."""

import os
import platform
from datetime import datetime

import mpi4py
import numpy as np

from tbtui import __version__
from tbtui.plan.job import Plan
from tbtui.record.events import FORMAT, Header, Remark, Series
from tbtui.worker.survey import Survey
from tbtui.worker.team import library


def header_of(found: Survey, plan: Plan, gauges: list[Series], remarks: list[Remark]) -> Header:
    job = found.job
    versions = {
        "tbtui": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "mpi4py": mpi4py.__version__,
        "mpi": library(),
    }
    return Header(
        format=FORMAT,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        command=job.command,
        preset=job.preset,
        layout=job.layout,
        backend=job.backend,
        size=job.size,
        settings=plan.settings,
        versions=versions | found.backend.versions,
        ranks=found.ranks,
        rounds=len(plan.rounds),
        duration=plan.duration,
        interval=job.interval,
        slurm_job=os.environ.get("SLURM_JOB_ID"),
        gauges=gauges,
        endless=plan.later is not None,
        most_rounds=plan.most_rounds,
        required=job.required,
        doctor=remarks,
    )
