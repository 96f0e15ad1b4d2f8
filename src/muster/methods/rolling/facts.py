"""Keeps a day up to date with events that come one by one, perhaps late or twice."""

from collections.abc import Callable
from typing import Any

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.day import Day
from muster.problems.schedule.events import Event, in_order
from muster.problems.schedule.following import Follower
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.rules.loads import Cargo

Whereabouts = dict[str, dict[str, Any]]  # by robot, as plain data


class Facts:
    """Of the reports of positions it keeps only where they leave each robot, so that they cost no memory."""

    def __init__(self, blank_day: Callable[[], Day], orders: Orders) -> None:
        self.blank_day, self.follower = blank_day, Follower(blank_day(), orders)
        self.lost: set[str] = set()  # tasks that are no longer open, since their windows have closed
        self.seen: set[tuple[object, ...]] = set()
        self.latest: dict[tuple[str, str], float] = {}  # the last time at which a task or a robot has had news

    @property
    def day(self) -> Day:
        return self.follower.day

    def follow(self, orders: Orders) -> None:
        self.follower = Follower(self.day, orders)

    def take(self, event: Event) -> Event | None:
        """Gives it with its team, unless it is a repeat. One that raises `InputError` has changed nothing."""
        if event.event == "at":
            self._keeping_no_positions(lambda: self.follower.take(event))
            return event
        if event.key in self.seen:
            return None
        event = self.follower.with_its_team(event)
        work = self.day.work.get(event.task_name or "")
        robots = [*event.team, *(work.team if work else ())]
        subjects = [("task", event.task_name or ""), *(("robot", robot) for robot in robots)][not event.task_name :]
        if all(self.latest.get(subject, 0) <= event.time for subject in subjects):
            self._keeping_no_positions(lambda: self.follower.take(event))
        else:
            self._replay_with(event, robots)
        self.seen.add(event.key)
        if event.task_name in self.day.work:  # the news of its start has come late
            self.lost.discard(event.task_name)
        self.latest |= {subject: max(event.time, self.latest.get(subject, 0)) for subject in subjects}
        return event

    def catch_up(self, now: float) -> None:
        self._keeping_no_positions(lambda: self.follower.catch_up(now))

    def _keeping_no_positions(self, act: Callable[[], None]) -> None:
        events, count = self.day.events, len(self.day.events)
        act()
        events[count:] = [event for event in events[count:] if event.event != "at"]

    def _replay_with(self, late: Event, robots: list[str]) -> None:
        """Only an event that is older than other news of its task or its robots takes this long way."""
        day, known = self.blank_day(), self.whereabouts()
        kept = [event for event in self.day.events if not (event.inferred and set(event.team) & set(robots))]
        for event in in_order([*kept, late]):
            day.apply(event)
        for name in self.lost:
            day.open.pop(name, None)
        self.follower = Follower(day, self.follower.orders)
        self.restore({name: was for name, was in known.items() if not (name in robots and was["is_a_guess"])})

    def whereabouts(self) -> Whereabouts:
        return {
            name: {
                "place": track.place,
                "since": track.since,
                "is_a_guess": track.is_placed_by_a_guess,
                "travelled": track.travelled,
                **(
                    {"charge": track.charge, "gauged_at": track.gauged_at}
                    if track.robot and track.robot.battery
                    else {}
                ),
                **({} if track.cargo == Cargo() else {"cargo": vars(track.cargo)}),
            }
            for name, track in self.day.tracks.items()
        }

    def restore(self, known: Whereabouts, by_all_means: bool = False) -> None:
        """Otherwise, not where the day has later news of a robot."""
        for name, was in known.items():
            track, (label, point) = self.day.tracks.get(name), was["place"]
            if track and (by_all_means or was["since"] >= track.since):
                track.place = Place(label, point and (point[0], point[1]))
                track.since = was["since"]
                track.is_placed_by_a_guess = was["is_a_guess"]
                track.travelled = was["travelled"]
                track.charge = was.get("charge", track.charge)
                track.gauged_at = was.get("gauged_at", track.gauged_at)
                track.cargo = Cargo(**was["cargo"]) if "cargo" in was else track.cargo
