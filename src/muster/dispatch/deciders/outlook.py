"""What a decider is given, and what it gives back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from muster.dispatch.snapshot import Alert
from muster.problems.schedule.day.orders import Stop, left_to_do
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.visits import Route

TRAFFIC = "traffic"  # the key under which traffic control keeps its data in `Outlook.memory`


@dataclass(frozen=True)
class Outlook:
    """What is expected of the rest of a day."""

    # The only times in the routes are the starts, and the ends of calls at chargers and depots.
    routes: Mapping[str, Route] = field(default_factory=dict)
    unassigned: Mapping[str, str] = field(default_factory=dict)
    since: float = 0.0
    typical_trip: float = 0.0
    typical_task: float = 0.0
    memory: Mapping[str, Any] = field(default_factory=dict)  # plain data that the decider wants back next time

    def forgotten(self) -> "Outlook":
        """Returns an empty outlook that keeps only the traffic's paths, since robots may already be following them."""
        return Outlook(memory={name: self.memory[name] for name in [TRAFFIC] if name in self.memory})

    def as_a_plan(self) -> SchedulePlan:
        return SchedulePlan.model_construct(routes=dict(self.routes))

    def as_data(self) -> dict[str, Any]:
        routes = {name: [each.model_dump(exclude_none=True) for each in route] for name, route in self.routes.items()}
        sizes = {"typical trip": self.typical_trip, "typical task": self.typical_task}
        return {"routes": routes, "unassigned": self.unassigned, "memory": self.memory} | sizes

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Outlook":
        routes = SchedulePlan(routes=data["routes"]).routes
        trip, task = data.get("typical trip", 0.0), data.get("typical task", 0.0)
        return Outlook(routes, data.get("unassigned", {}), data["time"], trip, task, data["memory"])


class Situation(NamedTuple):
    """All that a decider is given for one line."""

    day: DayState  # the decider's own copy
    now: float
    tasks: Collection[str]  # the open tasks, and the begun ones that still affect the plan
    last: Outlook
    has_news: bool = True  # whether the line has more than readings
    told: Mapping[str, float] = {}  # the starts that customers have been promised
    is_a_preview: bool = False  # whether the decision is only shown, and not sent to the robots

    @staticmethod
    def of(
        day: DayState,
        now: float,
        lapsed: Collection[str],
        last: Outlook,
        has_news: bool = True,
        told: Mapping[str, float] = {},
    ) -> "Situation":
        """Copies the day, and leaves out the tasks that have `lapsed`, so that the decider spends no time on them."""
        day = day.copy()
        for name in lapsed:
            day.orphans.update(pickup for pickup in [day.open.pop(name).delivers or ""] if pickup in day.work)
        awaited = (name for task in day.open.values() for name in (*task.predecessors, task.same_team_as))
        followers = (name for name in day.work if day.tasks[name].same_team_as in day.open)
        going_on = (str(track.work.cause.task) for track in day.tracks.values() if track.work)
        tasks = dict.fromkeys(
            [*day.open, *(name for name in awaited if name and name in day.work), *followers, *going_on]
        )
        return Situation(day, now, tasks, last, has_news, told)


def routes_left(situation: Situation) -> dict[str, Route]:
    """Returns what is still to be done of the last outlook's routes."""
    day, last = situation.day, situation.last
    tracks = {name: day.tracks[name] for name in last.routes if name in day.tracks and day.tracks[name].robot}
    return {name: tuple(left_to_do(day, track, last.routes[name], last.since)) for name, track in tracks.items()}


class Decision(NamedTuple):
    outlook: Outlook
    stops: Mapping[str, Stop | None]  # the next stop of each robot
    holds: Mapping[str, tuple[str, ...]] = {}  # on a layout, the nodes that each robot holds
    alerts: Sequence[Alert] = ()


class Decider(Protocol):
    def decide(self, situation: Situation) -> Decision: ...

    def require_fit(self, scenario: Any) -> None:
        """Raises an `InputError` if the scenario has rules that this decider cannot honour."""
