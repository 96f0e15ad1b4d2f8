"""The makespan is when the last robot that works or moves reaches its end."""

from collections.abc import Mapping

from pydantic import Field

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    makespan: NonNegative = Field(
        default=0, description="The cost of each unit of time until the last robot that works or moves reaches its end."
    )


class Makespan(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        homes = (journey.home for journey in outcome.journeys if journey.is_used or journey.travelled)
        return {"makespan": max(homes, default=outcome.scenario.first_available)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.makespan * metrics["makespan"]
