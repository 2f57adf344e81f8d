"""What rank 0 does while the load rests: it waits for the user's next order, and shows that the run lives."""

from tbtui.plan.job import Job
from tbtui.record.events import Ending, Pause
from tbtui.worker.channel import Channel
from tbtui.worker.mail import Outbox
from tbtui.worker.pace import Pace
from tbtui.worker.team import Team

_PAUSE_LINE_SECONDS = 1.0


def await_order(world: Team, channel: Channel, mail: Outbox, pace: Pace, ends_at: float) -> Job | bytes | Ending:
    """The next phase's job, a command, or how the run ends."""

    def nap(until: float) -> None:
        world.wait(lambda: mail.has_order or mail.stop_wanted or pace.t >= until)

    while not mail.stop_wanted:
        mail.post(Pause(pace.t))
        if mail.has_order:
            return channel.orders.popleft()
        if pace.t >= ends_at:
            return "done"
        nap(until=min(pace.t + _PAUSE_LINE_SECONDS, ends_at))
    return "stopped"
