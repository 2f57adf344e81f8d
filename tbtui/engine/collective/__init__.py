"""Collectives: by RCCL or NCCL on GPUs, and by MPI on stand-ins."""

from tbtui.engine.collective.runner import CollectiveRunner

RUNNER = CollectiveRunner
