"""Each unit of distance that robots travel has a cost."""

from collections.abc import Mapping

from pydantic import Field

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    travel: NonNegative = Field(
        default=0,
        description="The cost of each unit of distance, summed over all robots and with their ways home. Between "
        "latitudes and longitudes the unit is a metre, so `0.001` is 1 for each kilometre.",
    )


class Travel(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"travel_dist": sum(journey.travelled for journey in outcome.journeys)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.travel * metrics["travel_dist"]
