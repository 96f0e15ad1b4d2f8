"""A task of the plan to start from costs if it gets another team or is dropped, and if its start moves."""

from collections.abc import Mapping
from typing import Any

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.rules.rule import Outcome, Rule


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
        of_a_change, of_a_move = weights(outcome.scenario.objective, outcome.plan.former)
        return of_a_change * metrics["changes"] + of_a_move * metrics["moves"]
