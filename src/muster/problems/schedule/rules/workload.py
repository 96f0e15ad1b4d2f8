"""`max_workload` is the most time that one robot spends travelling and on tasks, in all its shifts."""

from collections import defaultdict
from collections.abc import Mapping

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    max_workload: NonNegative = unstated(
        0,
        description="The cost of each unit of time that the busiest robot spends travelling and working. It balances "
        "the fleet.",
    )


class Workload(Rule):
    other_features = ("objective.max_workload",)

    def measure(self, outcome: Outcome) -> dict[str, float]:
        workloads: dict[str, float] = defaultdict(float)
        for journey in outcome.journeys:
            robot = journey.state.robot
            workloads[robot.name] += journey.state.workload
            for step in journey.steps:
                workloads[robot.name] += step.travel + (step.task.duration if step.task else 0)
        return {"max_workload": max(workloads.values())}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.max_workload * metrics["max_workload"]
