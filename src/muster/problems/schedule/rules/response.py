"""A task's `response` is the time from its release to its finish."""

from collections.abc import Mapping

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    response: NonNegative = unstated(
        0, description="The cost of each unit of time from a task's release to its finish, summed over tasks."
    )


def _responses(outcome: Outcome) -> dict[str, float]:
    return {name: outcome.starts[name] + task.duration - task.release for name, task in outcome.tasks.items()}


class Response(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"response": sum(_responses(outcome).values(), 0.0)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        weighted = sum(outcome.tasks[name].weight * time for name, time in _responses(outcome).items())
        return outcome.scenario.objective.response * weighted
