"""Travel costs by its distance."""

from collections.abc import Mapping

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    travel: NonNegative = 0


class Travel(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"travel_dist": sum(journey.travelled for journey in outcome.journeys)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.travel * metrics["travel_dist"]
