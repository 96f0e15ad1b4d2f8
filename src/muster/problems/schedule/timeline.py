"""Turns a plan into the tracks and sites that pictures and replays draw."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from muster.problems.schedule.day.tracks import Track as DayTrack
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.gauges import Gauges
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.hidden_future import with_its_outages
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.checks import road_rule_of
from muster.problems.schedule.lanes.road_rule import waits_of
from muster.problems.schedule.map_projection import MapProjection
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.queues import pools_of
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.sightings import Sighting, sightings_of
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.track_builder import ACTIVITIES, Courses, Ends, Mark, TrackBuilder
from muster.problems.schedule.travel import Place, Point
from muster.problems.schedule.visits import Entry, Rest, Visit
from muster.problems.timeline import Activity, Span, Timeline, Track, describe_needs


def timeline(scenario: ScheduleScenario, plan: SchedulePlan) -> Timeline:
    past = with_its_outages(History(scenario, plan))
    times, sightings = Timetable(past), sightings_of(scenario, plan)
    seen = (each.place for history in sightings.values() for each in history if each.place)
    plane = MapProjection(past.day, past.day.tasks.values(), [*seen, *(state.place for state in past.states.values())])
    routes, makespan, gauges = times.routes(), times.metrics()["makespan"], Gauges(times)
    waits = waits_of(road_rule_of(past), plan.paths) if plan.paths else {}
    tracks = []
    for name, route in routes.items():
        if name not in past.states:
            tracks += _track_of_removed_robot(name, route, plane.ends)
            continue
        history = sightings.get(name, [])
        track = _track(name, route, history, times, plane, makespan)
        track.load, track.goods = gauges.load_over_time(name, history), gauges.goods_over_time(name, history)
        track.charge, track.waits = gauges.charge_over_time(name, history), waits.get(name, [])
        tracks.append(track)
    finishes = {name: times.finish(past.tasks[name]) for name in times.starts}
    sites = plane.sites(past.scenario.tasks, finishes)
    for site in (site for site in sites if site.is_task):
        site.known = _known_at(past, site.name)
    ends = [makespan, plan.now or 0.0, *(stay.arrive for path in plan.paths.values() for stay in path[-1:])]
    return Timeline(
        max(end for end in ends if end < math.inf),
        tracks,
        sites,
        is_to_scale=plane.is_to_scale,
        lanes=plane.lanes,
        pools=pools_of(past.scenario, times.tasks, routes),
    )


def _known_at(past: History, name: str) -> float:
    """Returns when the task became known. A plan that is made in advance knows all tasks from time 0."""
    known = max(past.day.added_at.get(name, 0.0), past.day.tasks[name].known_at)
    return min(known, past.starts.get(name, known), past.plan.now or 0.0)


def _track(
    name: str,
    route: Sequence[Entry],
    history: Sequence[Sighting],
    times: Timetable,
    plane: MapProjection,
    makespan: float,
) -> Track:
    past, layout = times.past, times.past.atlas.layout
    robot, present = next(robot for robot in past.scenario.robots if robot.name == name), past.states[name]
    first, last = past.atlas.trip(robot)
    start, end, hours = plane.point(first), plane.point(last or first), robot.in_each_shift
    path = past.plan.paths.get(name) if layout else None
    if layout and path and past.plan.now is None:
        start = layout.nodes[path[0].node]  # the robot's own node, since a station has several
    builder = TrackBuilder(Track(name, describe_needs(robot.skills), [(0, *start)]), hours[0].available_from)
    builder.pauses = _pauses(route, past.day.tracks[name], hours, makespan)
    builder.courses = _courses(times, name, plane.geography)
    done = route[: len(past.history[name])]
    if layout and path and path[0].arrive < (past.plan.now or 0.0) and (path[0].leave or math.inf) < present.since:
        done = []  # the path covers the whole day, with its history
    else:
        builder.retrace(_marks(past, name, done, history, plane))
        found = layout.nodes[path[0].node] if layout and path else plane.point(present.place)
        if builder.point != found:
            builder.go(found, present.since, "")
    if layout and path:
        builder.drive([(layout.nodes[stay.node], stay) for stay in path], route[len(done) :])
    for state in () if past.plan.paths else past.shifts[name]:
        builder.stay(state.free, "")
        builder.point = plane.point(present.place) if state is present else start
        sets_off, entries = times.as_driven(state)
        builder.stay(sets_off, "")
        builder.add_stops(entries, plane.ends)
        builder.go(end if times.passages[state][-1].leg.length else builder.point, times.home_at(state), "home")
    if past.day.tracks[name].is_out_for_good:
        builder.stay(makespan, "")
    if (until := hours[-1].available_until) is not None:
        builder.track.record(Span(max(until, builder.time), makespan, "out", ""), *builder.point)
    return builder.track


def _marks(
    past: History, name: str, done: Sequence[Entry], history: Sequence[Sighting], plane: MapProjection
) -> Iterator[Mark]:
    """Yields the robot's past stops, its abandoned work and its position readings, in the order of time."""
    day, atlas, track = past.day, past.atlas, past.day.tracks[name]
    stops: list[tuple[float, float, Place, Place, Activity | None, str, float]] = []
    for entry in (entry for entry in done if not isinstance(entry, Rest)):
        task = day.tasks[entry.task] if isinstance(entry, Visit) else None
        site = atlas.site(task or day.stations[entry.key])
        exit, known = (atlas.exit(task), _known_at(past, task.name)) if task else (site, 0.0)
        stops.append((entry.start or 0, entry.finish or 0, site, exit, ACTIVITIES[entry.key[0]], entry.key[1], known))
    for work in (work for work in track.tasks if work.ended_by and not work.is_done):
        task = day.task_in(work)
        site, label = atlas.site(task), f"{task.name}, broken off"
        stops.append((work.start, work.until, site, site, "work", label, _known_at(past, task.name)))
    readings = [(each.time, each.time, each.place, each.place, None, "", 0.0) for each in history if each.place]
    place = atlas.trip(past.states[name].robot)[0]
    via: tuple[Point, ...] = ()
    for start, finish, site, exit, activity, target, known in sorted([*readings, *stops], key=lambda each: each[:2]):
        way = day.way(track, place, site).time
        if layout := atlas.layout:
            nodes = atlas.lanes_of(past.states[name].robot).nodes_on_the_way(place.label, site.label)
            via = tuple(layout.nodes[node] for node in nodes[:-1])
        yield Mark(start, finish, plane.point(site), plane.point(exit), way, activity, target, known, via)
        place = exit


def _courses(times: Timetable, name: str, places: Geography) -> Courses:
    """Returns the polyline of each of the robot's legs on roads."""
    atlas, courses = times.past.atlas, Courses()
    for state in times.past.shifts[name] if atlas.servers and all(place.point for place in places.places) else ():
        for origin, goal in (ends for passage in times.passages[state] for ends in passage.leg.stretches(atlas)):
            points = places.flattened(np.array(atlas.ways_of(state.robot).course(origin, goal))).tolist()
            course = [(x, y) for x, y in points]
            courses[course[0], course[-1]] = course
    return courses


def _pauses(route: Sequence[Entry], track: DayTrack, hours: Sequence[ScheduleRobot], horizon: float) -> list[Span]:
    """Returns the spans in which the robot is on a break, out of service, or between two shifts."""
    spans = [Span(each.start or 0, each.finish or 0, "break", each.name) for each in route if isinstance(each, Rest)]
    spans += [Span(each.start, min(each.until, horizon), "out", "") for each in track.outages]
    spans += [Span(a.latest_end or 0, b.available_from, "out", "") for a, b in pairwise(hours)]
    return sorted(spans)


def _track_of_removed_robot(name: str, route: Sequence[Entry], ends: Ends) -> list[Track]:
    visits = [entry for entry in route if isinstance(entry, Visit)]
    if not visits:
        return []
    builder = TrackBuilder(
        Track(name, "no longer in the scenario", [(0, *ends[visits[0].key][0])]), visits[0].start or 0
    )
    builder.add_stops(visits, ends)
    return [builder.track]
