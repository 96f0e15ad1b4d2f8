"""A task of the old plan costs if it gets another team or is dropped, and the more the further its start moves."""

import math
from collections.abc import Mapping
from typing import Any

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.rules.rule import Outcome, Rule

DROPPING_SHARE = 0.9


class Weights(Schema):
    """Replanning has defaults for these."""

    changes: NonNegative | None = None
    moves: NonNegative | None = unstated(None)


def weights(objective: Weights, former: Any) -> tuple[float, float]:
    """Of a change and of a move."""
    return (
        former.weight if objective.changes is None else objective.changes,
        former.move_weight if objective.moves is None else objective.moves,
    )


def size_of_a_move(former: Any, task: str, start: float) -> float:
    """In weights of a move. It grows with the square, so that one long wait costs more than several short ones."""
    if not former.is_moved(task, start):
        return 0.0
    return (1 + ((start - former.starts[task]) / former.move_scale) ** 2) / 2 if former.move_scale else 1.0


def forced_size(former: Any, task: str) -> float:
    """Of the move that events have forced on a task. No plan pays less, so none gains by taking work out of turn."""
    return size_of_a_move(former, task, former.delayed[task]) if former.move_scale and task in former.delayed else 0.0


def dearest_move(former: Any, task: Any, of_a_change: float) -> float:
    """Beyond the forced one. Putting a task off is always cheaper than dropping it."""
    return DROPPING_SHARE * (of_a_change + task.prize) if former.move_scale and not task.is_required else math.inf


class Changes(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        """A task that has been cancelled costs nothing."""
        former, starts = outcome.plan.former, outcome.starts
        names = [task.name for task in outcome.scenario.tasks if task.name in former.teams]
        return {
            "changes": sum(set(former.teams[name]) != set(outcome.teams.get(name, ())) for name in names),
            "moves": sum(former.is_moved(name, starts[name]) for name in names if name in starts),
        }

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        former = outcome.plan.former
        of_a_change, of_a_move = weights(outcome.scenario.objective, former)
        cost = of_a_change * metrics["changes"]
        for task in (task for task in outcome.scenario.tasks if task.name in former.teams):
            forced = forced_size(former, task.name)
            size = size_of_a_move(former, task.name, outcome.starts[task.name]) if task.name in outcome.starts else 0.0
            cost += of_a_move * forced + min(of_a_move * max(size - forced, 0), dearest_move(former, task, of_a_change))
        return cost
