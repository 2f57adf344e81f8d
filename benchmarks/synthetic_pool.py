"""Stands in for the ranks of a cluster, so that a live front end can be timed at any scale. Its header says SYNTHETIC.

tbtui run rings --launcher "python benchmarks/synthetic_pool.py LINKS INTERVAL SPEED"
"""

import select
import sys
import time

import records

from tbtui.protocol import HEARTBEAT
from tbtui.record.codec import encode
from tbtui.record.events import End

DAY_SECONDS = 24 * 3600


def send(line):
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def is_stopped_before(moment):
    while not select.select([sys.stdin], [], [], min(max(moment - time.monotonic(), 0), 0.25))[0]:
        if time.monotonic() >= moment:
            return False
        send(HEARTBEAT)
    return True


def main(links, interval, speed):
    input()
    run, t = records.plan(int(links), interval), 0
    send(b"".join(map(encode, [run.header, *(state.round for state in run.rounds.values())])))
    input()
    began = time.monotonic()
    for tick in records.ticks(run, DAY_SECONDS, interval):
        if is_stopped_before(began + tick.t / speed):
            break
        send(encode(tick))
        t = tick.t
    send(encode(End(t, "stopped")))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:4]))
