"""A live day as a timeline: what is known of its past, and what is expected of the rest."""

from collections.abc import Iterator, Mapping
from itertools import islice

from muster.dispatch.snapshot import Snapshot
from muster.problems.schedule.day.diary import Diary, Pause
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.map_projection import MapProjection
from muster.problems.schedule.plan import Assignment
from muster.problems.schedule.queues import pools_of
from muster.problems.schedule.track_builder import ACTIVITIES
from muster.problems.schedule.visits import CALLS, Entry, Rest, Visit
from muster.problems.timeline import Activity, Span, Timeline, Track, describe_needs
from muster.service.expected_routes import expected_route

ACTIVITY_BY_SORT: dict[str, Activity] = ACTIVITIES | {"break": "break", "out": "out", "abandoned": "work"}
BEYOND_NOW = 0.03  # the margin after now, as a share of the time so far, so that now is never at the edge


class LiveTimeline:
    def __init__(self, day: DayState, snapshot: Snapshot, diary: Diary, last: MapProjection | None) -> None:
        self.day, self.snapshot, self.diary, self.now = day, snapshot, diary, snapshot.time
        names = [name for name, track in day.tracks.items() if track.robot]
        self.ahead = {name: expected_route(day, snapshot, name) for name in names}
        self.tasks = {name: each.task for name, each in diary.tasks.items() if each.progress != "cancelled"}
        self.plane = MapProjection(day, self.tasks.values(), (day.tracks[name].place for name in names), last)
        self.history: dict[str, list[Entry]] = {name: [] for name in names}
        self.pauses: dict[str, list[Pause]] = {name: [] for name in names}
        for name, record in diary.tasks.items():
            for robot in (robot for robot in record.team if robot in self.history):
                self.history[robot].append(Visit.model_construct(task=name, start=record.start, finish=record.finish))
        for pause in (pause for pause in diary.pauses if pause.robot in self.pauses):
            if pause.sort in CALLS:  # its route may have it go on, or leave sooner than it meant to
                stops = (each for each in self.ahead[pause.robot] if not isinstance(each, Rest))
                pause = pause._replace(until=min([pause.until, *(each.start or 0.0 for each in islice(stops, 1))]))
            self.pauses[pause.robot].append(pause)
            if pause.sort in CALLS:
                call = CALLS[pause.sort].model_construct(name=pause.name, start=pause.start, finish=pause.until)
                self.history[pause.robot].append(call)

    def timeline(self, planned: Mapping[str, Assignment]) -> Timeline:
        routes = {name: [*self.history[name], *ahead] for name, ahead in self.ahead.items()}
        first = self.day.scenario.first_available
        finishes = (entry.finish or 0.0 for route in routes.values() for entry in route)
        ends = max(self.now + BEYOND_NOW * abs(self.now - first), first + 1, *finishes)
        tracks = {name: self._track(name, ends) for name in routes}
        for name, (robots, start) in ((name, (each.robots, each.start)) for name, each in planned.items()):
            for robot in robots if name in self.diary.tasks and start is not None else ():
                duration = self.diary.tasks[name].task.done_by(self.day.robots_of(robots)).duration
                if robot in tracks:
                    tracks[robot].planned.append(Span(start or 0, (start or 0) + duration, "work", name))
        done = {name: each.finish or 0.0 for name, each in self.diary.tasks.items() if each.progress == "done"}
        return Timeline(
            ends,
            [*tracks.values()],
            self.plane.sites(self.tasks.values(), done),
            is_to_scale=self.plane.is_to_scale,
            lanes=self.plane.lanes,
            pools=pools_of(self.day.scenario, self.tasks, routes),
        )

    def _track(self, name: str, ends: float) -> Track:
        robot = self.day.tracks[name].robot
        assert robot
        spans = sorted(span._replace(end=min(span.end, ends)) for span in self._spans(name))
        return Track(name, describe_needs(robot.skills), [*self._path(name)], spans)

    def _spans(self, name: str) -> Iterator[Span]:
        for pause in self.pauses[name]:
            label = f"{pause.name}, broken off" if pause.sort == "abandoned" else pause.name
            yield Span(pause.start, pause.until, ACTIVITY_BY_SORT[pause.sort], label)
        for entry in (*(each for each in self.history[name] if isinstance(each, Visit)), *self.ahead[name]):
            (sort, target), start = entry.key, entry.start or 0.0
            if not isinstance(entry, Rest) and entry.leave is not None and entry.arrive is not None:
                legs = Span(entry.leave, entry.arrive, "travel", target), Span(entry.arrive, start, "wait", target)
                yield from (span for span in legs if span.start < span.end)
            yield Span(start, entry.finish or start, ACTIVITY_BY_SORT[sort], target)

    def _path(self, name: str) -> Iterator[tuple[float, float, float]]:
        """Yields (time, x, y) from the robot's believed place on.

        On a layout, it goes only as far as its given nodes.
        """
        plane, stop, layout = self.plane, self.snapshot.next.get(name), self.day.atlas.layout
        yield self.now, *plane.point(self.day.tracks[name].place)
        if layout:
            nodes = (stop.path or ()) if stop else ()
            yield from ((self.now + 1e-6 * number, *layout.nodes[node]) for number, node in enumerate(nodes, 1))
            return
        for entry in (entry for entry in self.ahead[name] if not isinstance(entry, Rest)):
            site, exit = plane.ends[entry.key]
            yield max(entry.start or 0.0, self.now + 1e-6), *site
            yield from [(max(entry.finish or 0.0, self.now + 1e-6), *exit)] if exit != site else ()
