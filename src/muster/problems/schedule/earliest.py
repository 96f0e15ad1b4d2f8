"""Finds the earliest times that obey constraints of the form "b starts at least so long after a"."""

from collections.abc import Iterable, Mapping, Sequence

from muster.arithmetic import TOLERANCE

RELATIVE_ROUNDING = 4e-15  # a time that rises by less than this share of itself has only been rounded

Gap = tuple[str, str, float]  # a, b, and the least time from a's start to b's, which may be negative


class Contradiction(Exception):
    """The constraints form a positive cycle, so no start times satisfy them all."""

    def __init__(self, circle: Sequence[str]) -> None:
        self.circle = ", ".join(map(repr, circle))
        self.first = circle[0]


def earliest_starts(floors: Mapping[str, float], gaps: Sequence[Gap]) -> tuple[dict[str, float], dict[str, str]]:
    """Returns the earliest starts and, for each task that is delayed, the task that delays it.

    This is the Bellman-Ford algorithm, which is quick if most gaps come in topological order.
    """
    starts, causes = dict(floors), dict[str, str]()
    while True:
        risen = []
        for a, b, gap in gaps:
            if starts[a] + gap - starts[b] > TOLERANCE / 10 + RELATIVE_ROUNDING * abs(starts[b]):
                starts[b], causes[b] = starts[a] + gap, a
                risen.append(b)
        if not risen:
            return starts, causes
        _require_no_circle(causes, risen)


def _require_no_circle(causes: Mapping[str, str], tasks: Iterable[str]) -> None:
    cleared: set[str] = set()
    for task in tasks:
        trail: dict[str, int] = {}
        while task in causes and task not in cleared:
            if task in trail:
                raise Contradiction(list(trail)[trail[task] :][::-1])
            trail[task], task = len(trail), causes[task]
        cleared.update(trail)
