"""How large a plan may be."""

from tbtui.errors import UsageError

MOST_IN_ROUND = 2**20
MOST_IN_PLAN = 2**22
MOST_ROUNDS = 2**18
MOST_THREADS = 4096
# The front end keeps every round, so after so many transfers a sweep with no end in sight repeats its rounds.
MOST_IN_ENDLESS_SWEEP = 2**16


def require_few_threads(count: int) -> None:
    if count > MOST_THREADS:
        raise UsageError(f"A round needs {count:,} CPU threads on one rank. Use at most {MOST_THREADS:,}.")


def require_within_limits(in_round: int, rounds: int, in_plan: int) -> None:
    for count, limit, what in (
        (in_round, MOST_IN_ROUND, "transfers in one round"),
        (rounds, MOST_ROUNDS, "rounds"),
        (in_plan, MOST_IN_PLAN, "transfers"),
    ):
        if count > limit:
            shown = f"{count:,}" if count < 10**18 else "countless"
            raise UsageError(f"This would be {shown} {what}, and the limit is {limit:,}. Ask for fewer.")
