"""A rank's entry point. Its arguments: the front end's version, the back end, and the number of ranks or 0."""

import os
import sys

# With -m, files in the current folder would stand in for the modules that are imported from here on.
sys.path[:] = [folder for folder in sys.path if folder != os.getcwd()]  # noqa: PTH109
# NumPy would otherwise start a BLAS thread for every core, in every rank.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# With HIP's own four, a GPU's DMA copies to seven peers would wait for each other.
os.environ.setdefault("GPU_MAX_HW_QUEUES", "8")
# UCX would take SIGHUP as an order to log every step, and the run would go on with slower figures.
os.environ.setdefault("UCX_DEBUG_SIGNO", "0")

from tbtui.worker.main import main  # noqa: E402

main(*sys.argv[1:4])
