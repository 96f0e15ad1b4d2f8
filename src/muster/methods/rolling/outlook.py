"""What is expected of the rest of a day, and what the robots are told of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from muster.problems.schedule.day import Day
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.visits import Entry, Route


@dataclass(frozen=True)
class Outlook:
    routes: dict[str, Route] = field(default_factory=dict)  # with no other times than starts, and the ends of calls
    unassigned: dict[str, str] = field(default_factory=dict)
    since: float = 0.0
    typical_trip: float = 0.0
    typical_task: float = 0.0

    def as_a_plan(self) -> SchedulePlan:
        return SchedulePlan.model_construct(routes=self.routes)


class Direction(NamedTuple):
    stop: dict[str, Any] | None  # as it is answered
    entries: Sequence[Entry] = ()  # the same, with the breaks on the way
    homeward: float | None = None  # when it leaves for its end


Directions = Mapping[str, Direction]


def orders_of(directions: Directions, outlook: Outlook) -> Orders:
    routes = {name: direction.entries for name, direction in directions.items()}
    homeward = {name: each.homeward for name, each in directions.items() if each.homeward is not None}
    return Orders(routes, homeward, outlook.since, keep_to_leave=True, teams=outlook.as_a_plan().teams())


class Decider(Protocol):
    memory: dict[str, Any]  # plain data, which a restart has to give back

    def decide(self, day: Day, now: float, tasks: Collection[str], last: Outlook) -> tuple[Outlook, Directions]:
        """Of these `tasks`: those that are open, and those that they follow."""

    def require_fit(self, scenario: Any) -> None:
        """Refuses the rules that it cannot honour."""
