"""A delivery plan as itineraries. Robots stay where they finish, so there is no way home."""

import bisect
import math
from collections.abc import Iterator

from muster.problems.delivery.plane import on_globe
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryScenario, DeliveryTask, Depot
from muster.problems.delivery.timeline import timeline
from muster.problems.itinerary import Item, Itinerary, Job, Point, Programme, describe_place, describe_robot
from muster.problems.timeline import Site, Span, Track, describe_needs, level_at
from muster.problems.units import rounded

Stay = tuple[str, Item, float]  # a robot, its item in the itinerary, and until when it is there


def programme(scenario: DeliveryScenario, plan: DeliveryPlan) -> Programme:
    played, itineraries, stays = timeline(scenario, plan), [], dict[str, list[Stay]]()
    places: dict[str, Depot | DeliveryTask] = {depot.name: depot for depot in scenario.depots}
    places |= {task.name: task for task in scenario.tasks}
    plane = {site.name: site for site in played.sites}
    for robot, track in zip(scenario.robots, played.tracks):
        about = describe_robot(robot.kind, robot.name, describe_needs(robot.skills), robot.note)
        itineraries.append(Itinerary(robot.name, about, robot.position))
        for spans in _by_target(track.spans):
            item = _item(spans, track, plane.get(spans[0].target))
            if item.activity == "turn":
                item.points = (_in_coordinates(_position(track, spans[-1].end), scenario),)
                item.place, item.note = describe_place(item.points[0]), "does not get there"
            elif place := places.get(item.name):
                item.place, item.points, item.note = describe_place(place.position), (place.position,), place.note
                stays.setdefault(item.name, []).append((robot.name, item, spans[-1].end))
            itineraries[-1].items.append(item)
    return Programme(itineraries, [_job(task, plane[task.name], stays.get(task.name, [])) for task in scenario.tasks])


def _by_target(spans: list[Span]) -> Iterator[list[Span]]:
    """Groups the spans into runs that have the same target."""
    errand: list[Span] = []
    for span in spans:
        if errand and errand[-1].target != span.target:
            yield errand
            errand = []
        errand.append(span)
    if errand:
        yield errand


def _item(spans: list[Span], track: Track, site: Site | None) -> Item:
    begins, ends = spans[0].start, spans[-1].end
    if site is None:
        return Item("out", start=begins, finish=ends)
    moves = [span for span in spans if span.activity == "travel"]
    item = Item("job" if site.is_task else "load", site.name, leave=moves[0].start if moves else None)
    item.distance, item.on_board = (
        math.dist(_position(track, begins), _position(track, ends)),
        level_at(track.load, ends),
    )
    if _position(track, ends) != (site.x, site.y):
        item.activity, item.finish = "turn", ends
        return item
    handling = [span for span in spans if span.activity in ("work", "load")]
    item.arrive = moves[-1].end if moves else begins
    item.start, item.finish = (handling[0].start, handling[-1].end) if handling else (None, None)
    if site.is_task:
        item.finish = ends  # an empty robot may stay for the sake of its skills
    gain = item.on_board - level_at(track.load, begins)
    item.loaded, item.unloaded = gain if gain > 0 else None, -gain if gain < 0 else None
    return item


def _position(track: Track, step: float) -> Point:
    """Returns the position at the start or the end of a span, where the path has a corner."""
    _, x, y = track.path[bisect.bisect_left(track.path, (step,))]
    return x, y


def _in_coordinates(point: Point, scenario: DeliveryScenario) -> Point:
    return on_globe(point, scenario.depots[0].position) if scenario.coordinates == "latlon" else point


def _job(task: DeliveryTask, site: Site, stays: list[Stay]) -> Job:
    """Returns what becomes of a task. It also sets the `teammates` of each stay there."""
    for robot, item, until in stays:
        met = (other for other, its, ends in stays if (its.arrive or 0) < until and (item.arrive or 0) < ends)
        item.teammates = tuple(other for other in dict.fromkeys(met) if other != robot)
    needs = "; ".join(filter(None, [f"{rounded(task.amount, ',')} to deliver", describe_needs(task.needs)]))
    job = Job(task.name, describe_place(task.position), task.position, needs, task.note, opens=task.release)
    job.team = tuple(dict.fromkeys(robot for robot, _, _ in stays))
    job.start = min((item.start for _, item, _ in stays if item.start is not None), default=None)
    job.finish = site.done
    present = {robot: item.arrive for robot, item, until in stays if job.start is not None and until > job.start}
    if any((arrive or 0) < (job.start or 0) for arrive in present.values()):
        job.last_to_arrive = next((robot for robot, arrive in present.items() if arrive == job.start), None)
    if site.done is None:
        job.reason = f"{rounded(site.left[-1][1], ',')} of {rounded(task.amount, ',')} is not delivered by the `limit`"
    return job
