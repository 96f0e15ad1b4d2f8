"""A task, or a call at a depot, holds the `resources` that it `uses` from its start to its finish."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from muster.arithmetic import is_late
from muster.files.errors import unknown
from muster.files.schema import Invalid, unstated
from muster.problems.scenario import MAX_ROBOTS, Skills, skill_name
from muster.problems.schedule.fields import Task
from muster.problems.schedule.rules.rule import At, Hold, Outcome, Rule, crowds


def _as_counts(given: Any) -> Any:
    """Reads a name, or a list of names, as one of each."""
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(skill_name, names), 1) if isinstance(names, list | tuple) else given


def _whole(counts: dict[str, float]) -> dict[str, float]:
    for name, count in counts.items():
        if count != int(count) or count > MAX_ROBOTS:
            raise Invalid(f"found {count:g}; expected a whole number, of at most {MAX_ROBOTS:,}", name)
    return counts


Counts = Annotated[Skills, BeforeValidator(_as_counts), AfterValidator(_whole)]


class TaskFields(Task):
    uses: Counts = unstated(
        {},
        description="The `resources` that the task holds from its start to its finish, as names or with counts, as in "
        "`{dock: 1}`.",
    )


class Resources(Rule):
    task_fields = TaskFields
    other_features = ("resources",)

    def require_consistent(self, scenario: Any) -> None:
        for table in ("tasks", "depots"):
            for number, user in enumerate(getattr(scenario, table)):
                for name, count in user.uses.items():
                    if name not in scenario.resources:
                        raise Invalid(unknown("resource", name, scenario.resources), table, number, "uses")
                    if count > scenario.resources[name]:
                        problem = f"it uses {count:g} of {name!r}, but `resources` has {scenario.resources[name]:g}"
                        raise Invalid(problem, table, number, "uses")
        for number, depot in enumerate(scenario.depots):
            if depot.uses and not depot.duration:
                raise Invalid("a call that takes no time holds nothing; give it a `duration`", "depots", number, "uses")

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        for name, room in outcome.scenario.resources.items():
            back, holds = outcome.closures.get(("resource", name), 0.0), [*_holds(outcome, name)]
            for hold in (hold for hold in holds if not hold.is_history and is_late(back, hold.start)):
                yield f"{hold.holder} uses {name!r} at {at(hold.start)}, while that is out"
            for crowd in crowds(holds, room):
                holders = ", ".join(hold.holder for hold in crowd)
                yield f"at {at(crowd[-1].start)}, {holders} all use {name!r}, of which there is only {room:g}"


def _holds(outcome: Outcome, resource: str) -> Iterator[Hold]:
    for name, task in outcome.tasks.items():
        if resource in task.uses:
            start = outcome.starts[name]
            yield Hold(start, start + task.duration, task.uses[resource], f"task {name!r}", name in outcome.begun)
    for journey in outcome.journeys:
        state = journey.state
        calls = [(step.station, step.start, step.finish, False) for step in journey.steps]
        for station, start, finish, is_history in [(state.calling_at, 0.0, state.since, True), *calls]:
            if station and resource in station.holds:
                holder = f"{state.robot.name!r} at {station.name!r}"
                yield Hold(start, finish, station.holds[resource], holder, is_history)
