"""A task of the plan to start from costs if it gets another team, or is dropped."""

from collections.abc import Mapping

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    changes: NonNegative | None = None  # replanning has a default for it


class Changes(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        names = {task.name for task in outcome.scenario.tasks}
        former = {name: team for name, team in outcome.former.teams.items() if name in names}
        return {"changes": sum(set(team) != set(outcome.teams.get(name, ())) for name, team in former.items())}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        stated = outcome.scenario.objective.changes
        return (outcome.former.weight if stated is None else stated) * metrics["changes"]
