"""Each robot that is used costs a fee."""

from collections.abc import Mapping

from pydantic import Field

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    robots: NonNegative = Field(
        default=0,
        description="The cost of each robot that has a task. With `{robots: 100000, travel: 1}` the fewest robots "
        "come first, as in the papers on routing.",
    )


class FleetSize(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"robots_used": len({journey.state.robot.name for journey in outcome.journeys if journey.is_used})}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.robots * metrics["robots_used"]
