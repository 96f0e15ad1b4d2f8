"""A schedule as tracks and sites."""

from collections.abc import Mapping, Sequence

from muster.problems.schedule.geography import Geography
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.tracks import Track as Record
from muster.problems.schedule.visits import Entry, Rest, Visit
from muster.problems.timeline import Site, Span, Timeline, Track, describe_needs

Point = tuple[float, float]


def timeline(scenario: ScheduleScenario, plan: SchedulePlan) -> Timeline:
    past = Past(scenario, plan)
    times, atlas, places = Timetable(past), past.atlas, Geography(past.atlas)
    scenario = past.scenario
    stops = {task.name: (places.add(atlas.site(task)), places.add(atlas.exit(task))) for task in scenario.tasks}
    trips = {robot.name: [places.add(place) for place in atlas.trip(robot) if place] for robot in scenario.robots}
    states = {name: places.add(state.place) for name, state in past.states.items()}
    points, tracks = [(x, y) for x, y in places.points().tolist()], []
    makespan = times.metrics()["makespan"]
    for name, route in times.routes().items():
        if name not in past.states:
            tracks += _of_one_that_has_left(
                name, route, {task: (points[a], points[b]) for task, (a, b) in stops.items()}
            )
            continue
        state, start, end = past.states[name], trips[name][0], trips[name][-1]
        pen = _Pen(Track(name, describe_needs(state.robot.skills), [(0, *points[start])]), state.robot.available_from)
        pen.pauses = _pauses(route, past.day.tracks[name], makespan)
        visits = [entry for entry in route if isinstance(entry, Visit)]
        for visit in (visit for visit in visits if visit.task in past.starts):
            pen.work(visit, *(points[number] for number in stops[visit.task]))
        if pen.point != points[states[name]]:
            pen.go(points[states[name]], state.since, "")
        pen.stay(state.free, "")
        for visit in (visit for visit in visits if visit.task not in past.starts):
            pen.work(visit, *(points[number] for number in stops[visit.task]))
        pen.go(points[end] if times.legs[name][-1].length else pen.point, times.home_at(name), "home")
        if past.day.tracks[name].is_out_for_good:
            pen.stay(makespan, "")
        if (until := state.robot.available_until) is not None:
            pen.track.record(Span(max(until, pen.time), makespan, "out", ""), *pen.point)
        tracks.append(pen.track)
    bases = {
        number: position if isinstance(position, str) else ""
        for robot in scenario.robots
        for number, position in zip(trips[robot.name], (robot.position, robot.end or robot.position))
    }
    homes = [Site(name, *points[number], False) for number, name in bases.items()]
    named = {
        number: position
        for task in scenario.tasks
        for number, position in zip(stops[task.name], (task.position, task.end))
        if isinstance(position, str) and position not in bases.values()
    }
    homes += [Site(name, *points[number], False, is_landmark=True) for number, name in named.items()]
    sites = [
        Site(
            task.name,
            *points[stops[task.name][0]],
            True,
            describe_needs(task.needs),
            task.release,
            times.finish(task) if task.name in times.starts else None,
        )
        for task in scenario.tasks
    ]
    return Timeline(makespan, tracks, [*homes, *sites], is_to_scale=all(place.point for place in places.places))


def _pauses(route: Sequence[Entry], track: Record, horizon: float) -> list[Span]:
    """The times at which it neither travels nor does a task of its route."""
    spans = [Span(each.start or 0, each.finish or 0, "break", each.name) for each in route if isinstance(each, Rest)]
    spans += [Span(each.start, min(each.until, horizon), "out", "") for each in track.outages]
    abandoned = (work for work in track.tasks if work.ended_by and not work.is_done)
    return sorted(
        [*spans, *(Span(each.start, each.until, "wait", f"{each.cause.task}, abandoned") for each in abandoned)]
    )


def _of_one_that_has_left(name: str, route: Sequence[Entry], points: Mapping[str, tuple[Point, Point]]) -> list[Track]:
    visits = [entry for entry in route if isinstance(entry, Visit)]
    if not visits:
        return []
    pen = _Pen(Track(name, "no longer in the scenario", [(0, *points[visits[0].task][0])]), visits[0].start or 0)
    for visit in visits:
        pen.work(visit, *points[visit.task])
    return [pen.track]


class _Pen:
    """Draws one robot's track from left to right. Its pauses cut into whatever else it does."""

    def __init__(self, track: Track, available: float) -> None:
        self.track, self.time, self.point = track, available, track.path[0][1:]
        self.pauses: list[Span] = []
        track.record(Span(0, available, "out", ""), *self.point)

    def work(self, visit: Visit, site: Point, exit: Point) -> None:
        start = visit.start or 0
        self.go(site, start if visit.arrive is None else visit.arrive, visit.task)
        self.stay(start, visit.task)
        self.track.record(Span(self.time, visit.finish or 0, "work", visit.task), *exit)
        self.time, self.point = max(self.time, visit.finish or 0), exit

    def go(self, goal: Point, until: float, target: str) -> None:
        pieces = self._pieces(until)
        left = sum(span.end - span.start for span in pieces if _is_free(span))
        for span in pieces:
            if _is_free(span):
                share, left = (span.end - span.start) / left, left - (span.end - span.start)
                span = span._replace(activity="travel", target=target)
                x, y = (a + share * (b - a) for a, b in zip(self.point, goal))
                self.point = x, y
            self.track.record(span, *self.point)
        self.point = goal

    def stay(self, until: float, target: str) -> None:
        """Waiting is drawn only where it is for a task."""
        for span in self._pieces(until):
            if not _is_free(span) or target:
                self.track.record(span._replace(target=span.target or target), *self.point)

    def _pieces(self, until: float) -> list[Span]:
        """The time until then, as waiting and pauses."""
        spans = []
        for pause in self.pauses:
            begins, ends = max(pause.start, self.time), min(pause.end, until)
            if begins < ends:
                spans += [Span(self.time, begins, "wait", ""), pause._replace(start=begins, end=ends)]
                self.time = ends
        spans.append(Span(self.time, until, "wait", ""))
        self.time = max(self.time, until)
        return [span for span in spans if span.start < span.end]


def _is_free(span: Span) -> bool:
    return span.activity == "wait" and not span.target
