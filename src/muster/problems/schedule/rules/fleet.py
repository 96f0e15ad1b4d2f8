"""Each robot that is used costs a fee."""

from collections.abc import Mapping

from muster.files.schema import NonNegative, Schema
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    robots: NonNegative = 0


class FleetSize(Rule):
    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"robots_used": len({journey.state.robot.name for journey in outcome.journeys if journey.is_used})}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.robots * metrics["robots_used"]
