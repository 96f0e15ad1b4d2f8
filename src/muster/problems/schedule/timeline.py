"""A schedule as tracks and sites."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from muster.problems.schedule.day.tracks import Track as Record
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.gauges import Gauges
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.truth import with_its_outages
from muster.problems.schedule.visits import Entry, Rest, Visit
from muster.problems.timeline import Activity, Site, Span, Timeline, Track, describe_needs

Point = tuple[float, float]
Ends = Mapping[tuple[str, str], tuple[Point, Point]]  # where each stop begins and ends, by its key
ACTIVITIES: dict[str, Activity] = {"task": "work", "charge": "charge", "depot": "load"}


def timeline(scenario: ScheduleScenario, plan: SchedulePlan) -> Timeline:
    past = with_its_outages(Past(scenario, plan))
    times, atlas, places = Timetable(past), past.atlas, Geography(past.atlas)
    scenario = past.scenario
    stops = {task.name: (places.add(atlas.site(task)), places.add(atlas.exit(task))) for task in scenario.tasks}
    trips = {robot.name: [places.add(place) for place in atlas.trip(robot) if place] for robot in scenario.robots}
    for state in past.states.values():
        places.add(state.place)
    stations = {key: places.add(atlas.site(station)) for key, station in past.day.stations.items()}
    points, tracks = [(x, y) for x, y in places.points().tolist()], []
    ends = {("task", name): (points[site], points[exit]) for name, (site, exit) in stops.items()}
    ends |= {key: (points[number], points[number]) for key, number in stations.items()}
    makespan, gauges = times.metrics()["makespan"], Gauges(times)
    for name, route in times.routes().items():
        if name not in past.states:
            tracks += _of_one_that_has_left(name, route, ends)
            continue
        present, start, end = past.states[name], points[trips[name][0]], points[trips[name][-1]]
        hours = next(robot for robot in scenario.robots if robot.name == name).in_each_shift
        pen = _Pen(Track(name, describe_needs(present.robot.skills), [(0, *start)]), hours[0].available_from)
        pen.pauses = _pauses(route, past.day.tracks[name], hours, makespan)
        pen.make(route[: len(past.history[name])], ends)
        if pen.point != (found := points[places.add(present.place)]):
            pen.go(found, present.since, "")
        for state in past.shifts[name]:
            pen.stay(state.free, "")
            pen.point = found if state is present else start
            pen.make(times.entries(state), ends)
            pen.go(end if times.passages[state][-1].leg.length else pen.point, times.home_at(state), "home")
        if past.day.tracks[name].is_out_for_good:
            pen.stay(makespan, "")
        if (until := hours[-1].available_until) is not None:
            pen.track.record(Span(max(until, pen.time), makespan, "out", ""), *pen.point)
        pen.track.load, pen.track.charge = gauges.load_over_time(name), gauges.charge_over_time(name)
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
    named |= {number: name for (_, name), number in stations.items()}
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


def _pauses(route: Sequence[Entry], track: Record, hours: Sequence[ScheduleRobot], horizon: float) -> list[Span]:
    """The times at which it neither travels nor does a task of its route."""
    spans = [Span(each.start or 0, each.finish or 0, "break", each.name) for each in route if isinstance(each, Rest)]
    spans += [Span(each.start, min(each.until, horizon), "out", "") for each in track.outages]
    spans += [Span(a.latest_end or 0, b.available_from, "out", "") for a, b in pairwise(hours)]
    abandoned = (work for work in track.tasks if work.ended_by and not work.is_done)
    return sorted(
        [*spans, *(Span(each.start, each.until, "wait", f"{each.cause.task}, abandoned") for each in abandoned)]
    )


def _of_one_that_has_left(name: str, route: Sequence[Entry], ends: Ends) -> list[Track]:
    visits = [entry for entry in route if isinstance(entry, Visit)]
    if not visits:
        return []
    pen = _Pen(Track(name, "no longer in the scenario", [(0, *ends[visits[0].key][0])]), visits[0].start or 0)
    pen.make(visits, ends)
    return [pen.track]


class _Pen:
    """Draws one robot's track from left to right. Its pauses cut into whatever else it does."""

    def __init__(self, track: Track, available: float) -> None:
        self.track, self.time, self.point = track, available, track.path[0][1:]
        self.pauses: list[Span] = []
        track.record(Span(0, available, "out", ""), *self.point)

    def make(self, entries: Iterable[Entry], ends: Ends) -> None:
        for stop in (entry for entry in entries if not isinstance(entry, Rest)):
            (sort, name), (site, exit), start = stop.key, ends[stop.key], stop.start or 0
            self.go(site, start if stop.arrive is None else stop.arrive, name)
            self.stay(start, name)
            self.track.record(Span(self.time, stop.finish or 0, ACTIVITIES[sort], name), *exit)
            self.time, self.point = max(self.time, stop.finish or 0), exit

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
