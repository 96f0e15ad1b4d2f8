"""A schedule as tracks and sites."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from muster.problems.schedule.day.tracks import Track as Record
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.gauges import Gauges
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.lanes.checks import road_rule_of
from muster.problems.schedule.lanes.road_rule import waits_of
from muster.problems.schedule.past import Past
from muster.problems.schedule.pen import Courses, Ends, Pen
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.truth import with_its_outages
from muster.problems.schedule.visits import Entry, Rest, Visit
from muster.problems.timeline import Site, Span, Timeline, Track, describe_needs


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
    waits = waits_of(road_rule_of(past), plan.paths) if plan.paths else {}
    for name, route in times.routes().items():
        if name not in past.states:
            tracks += _of_one_that_has_left(name, route, ends)
            continue
        present, start, end = past.states[name], points[trips[name][0]], points[trips[name][-1]]
        hours = next(robot for robot in scenario.robots if robot.name == name).in_each_shift
        pen = Pen(Track(name, describe_needs(present.robot.skills), [(0, *start)]), hours[0].available_from)
        pen.pauses = _pauses(route, past.day.tracks[name], hours, makespan)
        pen.courses = _courses(times, name, places)
        pen.make(route[: len(past.history[name])], ends)
        if pen.point != (found := points[places.add(present.place)]):
            pen.go(found, present.since, "")
        if atlas.layout and (path := plan.paths.get(name)):
            pen.drive([(atlas.layout.nodes[stay.node], stay) for stay in path], route[len(past.history[name]) :])
            pen.track.waits = waits[name]
        for state in () if plan.paths else past.shifts[name]:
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
    duration = max([makespan, *(path[-1].arrive for path in plan.paths.values())])
    is_to_scale = all(place.point for place in places.places)
    return Timeline(duration, tracks, [*homes, *sites], is_to_scale=is_to_scale, lanes=_lanes(scenario))


def _lanes(scenario: ScheduleScenario) -> list[tuple[float, float, float, float, bool]]:
    """Two that go opposite ways are drawn as one."""
    if not (layout := scenario.layout):
        return []
    ways = {(lane.from_, lane.to) for lane in layout.lanes}
    ways |= {(lane.to, lane.from_) for lane in layout.lanes if not lane.one_way}
    drawn = sorted((a, b) for a, b in ways if a < b or (b, a) not in ways)
    return [(*layout.nodes[a], *layout.nodes[b], (b, a) not in ways) for a, b in drawn]


def _courses(times: Timetable, name: str, places: Geography) -> Courses:
    """Of a robot's ways on roads."""
    atlas, courses = times.past.atlas, {}
    for state in times.past.shifts[name] if atlas.servers and all(place.point for place in places.places) else ():
        for origin, goal in (ends for passage in times.passages[state] for ends in passage.leg.stretches(atlas)):
            points = places.flattened(np.array(atlas.ways_of(state.robot).course(origin, goal))).tolist()
            course = [(x, y) for x, y in points]
            courses[course[0], course[-1]] = course
    return courses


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
    pen = Pen(Track(name, "no longer in the scenario", [(0, *ends[visits[0].key][0])]), visits[0].start or 0)
    pen.make(visits, ends)
    return [pen.track]
