"""A schedule as tracks and sites."""

from muster.problems.schedule.geography import Geography
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Rest, SchedulePlan, Visit
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.timeline import Site, Span, Timeline, Track, describe_needs

Point = tuple[float, float]


def timeline(scenario: ScheduleScenario, plan: SchedulePlan) -> Timeline:
    past = Past(scenario, plan)
    times, atlas, places = Timetable(past), past.atlas, Geography(past.atlas)
    stops = {task.name: (places.add(atlas.site(task)), places.add(atlas.exit(task))) for task in scenario.tasks}
    trips = {robot.name: [places.add(place) for place in atlas.trip(robot) if place] for robot in scenario.robots}
    states = {name: places.add(state.place) for name, state in past.states.items()}
    points, tracks = [(x, y) for x, y in places.points().tolist()], []
    makespan = times.metrics()["makespan"]
    for name, route in times.routes().items():
        if name not in past.states:
            continue
        state, start, end = past.states[name], trips[name][0], trips[name][-1]
        pen = _Pen(Track(name, describe_needs(state.robot.skills), [(0, *points[start])]), state.robot.available_from)
        pen.rests = [entry for entry in route if isinstance(entry, Rest)]
        visits = [entry for entry in route if isinstance(entry, Visit)]
        for visit in (visit for visit in visits if visit.task in past.starts):
            pen.work(visit, *(points[number] for number in stops[visit.task]))
        if pen.point != points[states[name]]:
            pen.go(points[states[name]], state.since, "")
        pen.stay(state.free, "")
        for visit in (visit for visit in visits if visit.task not in past.starts):
            pen.work(visit, *(points[number] for number in stops[visit.task]))
        pen.go(points[end] if times.legs[name][-1].length else pen.point, times.home_at(name), "home")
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


class _Pen:
    """Draws one robot's track from left to right. Its breaks cut into whatever else it does."""

    def __init__(self, track: Track, available: float) -> None:
        self.track, self.time, self.point, self.rests = track, available, track.path[0][1:], list[Rest]()
        track.record(Span(0, available, "out", ""), *self.point)

    def work(self, visit: Visit, site: Point, exit: Point) -> None:
        start = visit.start or 0
        self.go(site, start if visit.arrive is None else visit.arrive, visit.task)
        self.stay(start, visit.task)
        self.track.record(Span(self.time, visit.finish or 0, "work", visit.task), *exit)
        self.time, self.point = max(self.time, visit.finish or 0), exit

    def go(self, goal: Point, until: float, target: str) -> None:
        pieces = self._pieces(until)
        left = sum(span.end - span.start for span in pieces if span.activity != "break")
        for span in pieces:
            if span.activity != "break":
                share, left = (span.end - span.start) / left, left - (span.end - span.start)
                span = span._replace(activity="travel", target=target)
                x, y = (a + share * (b - a) for a, b in zip(self.point, goal))
                self.point = x, y
            self.track.record(span, *self.point)
        self.point = goal

    def stay(self, until: float, target: str) -> None:
        """Waiting is drawn only where it is for a task."""
        for span in self._pieces(until):
            if span.activity == "break" or target:
                self.track.record(span._replace(target=span.target or target), *self.point)

    def _pieces(self, until: float) -> list[Span]:
        """The time until then, as waiting and breaks."""
        spans = []
        for rest in self.rests:
            begins, ends = max(rest.start or 0, self.time), min(rest.finish or 0, until)
            if begins < ends:
                spans += [Span(self.time, begins, "wait", ""), Span(begins, ends, "break", rest.name)]
                self.time = ends
        spans.append(Span(self.time, until, "wait", ""))
        self.time = max(self.time, until)
        return [span for span in spans if span.start < span.end]
