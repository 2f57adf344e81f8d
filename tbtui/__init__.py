"""A terminal monitor for the links of a GPU cluster."""

import time

# A deadline counts the imports too.
STARTED = time.monotonic()

__version__ = "0.2.0"
