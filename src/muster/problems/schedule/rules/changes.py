"""A replan pays for each task of the old plan that gets another team, is dropped, or starts at another time."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.rules.rule import Outcome, Rule

DROPPING_SHARE = 0.9  # the most that moving an optional task costs, as a share of the cost of dropping it


class Weights(Schema):
    """The weights of a replan's differences from the old plan. Replanning has defaults for them."""

    changes: NonNegative | None = Field(
        default=None,
        description="The cost of each task of the `--start` plan that gets another team or is dropped; a cancelled "
        "task is free. In a replan the default is the cost of four trips between neighbouring tasks or, if that is "
        "more, one and a half typical prizes.",
    )
    moves: NonNegative | None = unstated(
        None,
        description="The cost of each task of the `--start` plan whose start moves by more than 15 minutes or, "
        "without a clock, by more than a typical trip. By default a move of `h` hours costs `(1 + h²) / 4` times the "
        "default of `changes`. If you state only `changes`, moves are free.",
    )


def weights(objective: Weights, former: Any) -> tuple[float, float]:
    """Returns the weight of a change of team, and that of a moved start."""
    return (
        former.weight if objective.changes is None else objective.changes,
        former.move_weight if objective.moves is None else objective.moves,
    )


def size_of_a_move(former: Any, task: str, start: float) -> float:
    """Returns the cost of a start in multiples of the weight of a move.

    It grows with the square of the shift, so that one long wait costs more than several short ones.
    """
    if not former.is_moved(task, start):
        return 0.0
    return (1 + ((start - former.starts[task]) / former.move_scale) ** 2) / 2 if former.move_scale else 1.0


def forced_size(former: Any, task: str) -> float:
    """Returns the size of the move that events have forced on a task.

    No plan pays less than that, so none gains by taking work out of turn.
    """
    return size_of_a_move(former, task, former.delayed[task]) if former.move_scale and task in former.delayed else 0.0


def max_move_cost(former: Any, task: Any, of_a_change: float) -> float:
    """Returns the most that a move costs beyond the forced one, so that delaying a task is cheaper than dropping it."""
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
            cost += of_a_move * forced + min(
                of_a_move * max(size - forced, 0), max_move_cost(former, task, of_a_change)
            )
        return cost
