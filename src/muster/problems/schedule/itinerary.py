"""A schedule as itineraries. A robot sets off as soon as it is free, as the replay and a replan have it."""

import math

from muster.arithmetic import leeway
from muster.problems.itinerary import Item, Itinerary, Job, Programme, describe_place, describe_robot
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.breaks import is_late
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Entry, Rest, SchedulePlan, Visit
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.timeline import describe_needs


def programme(scenario: ScheduleScenario, plan: SchedulePlan) -> Programme:
    times = Timetable(Past(scenario, plan))
    routes, arrivals = times.routes(), dict[str, dict[str, float]]()
    for robot, route in routes.items():
        for visit in (each for each in route if isinstance(each, Visit)):
            arrivals.setdefault(visit.task, {})[robot] = visit.arrive or 0
    jobs = {task.name: _job(task, times, arrivals.get(task.name, {})) for task in scenario.tasks}
    return Programme([_itinerary(robot, route, times, jobs) for robot, route in routes.items()], [*jobs.values()])


def _job(task: ScheduleTask, times: Timetable, arrivals: dict[str, float]) -> Job:
    job = Job(
        task.name,
        " to ".join(describe_place(position) for position in (task.position, task.end) if position),
        times.past.atlas.site(task).point,
        describe_needs(task.needs),
        task.note,
        opens=max(task.release, task.start or 0),
        closes=task.closes if task.closes < math.inf else None,
        due=task.due,
        after=tuple(task.predecessors),
        team=tuple(arrivals),
    )
    if not arrivals:
        job.reason = times.past.plan.unassigned.get(task.name) or "it is in no route"
        return job
    job.start, job.finish = times.starts[task.name], times.finish(task)
    job.late = job.start - task.due if task.due is not None and is_late(job.start, task.due) else 0
    last = max(arrivals, key=arrivals.__getitem__)
    job.last_to_arrive = last if is_late(arrivals[last], max(min(arrivals.values()), job.opens)) else None
    return job


def _itinerary(name: str, route: list[Entry], times: Timetable, jobs: dict[str, Job]) -> Itinerary:
    past, outset = times.past, times.past.outsets.get(name)
    if outset is None:
        items = [_visit(each, name, times, jobs) if isinstance(each, Visit) else _rest(each) for each in route]
        return Itinerary(name, "no longer in the scenario", None, items)
    robot, atlas, history = outset.robot, past.atlas, len(past.history[name])
    (place, _), free = atlas.trip(robot), robot.available_from
    about = describe_robot(robot.kind, name, describe_needs(robot.skills), robot.note)
    itinerary, rests = Itinerary(name, about, place.point), list[Item]()

    def go(item: Item, goal: Place) -> None:
        length = atlas.distance(robot, place, goal)
        item.distance, item.leave = length if length < math.inf else None, _sets_off(free, rests, item.arrive)
        _place_breaks(rests, item)
        itinerary.items += [*rests, item]
        rests.clear()

    for number, entry in enumerate([*route, None]):
        if number == history:
            place, free = outset.place, outset.free
        if isinstance(entry, Rest):
            rests.append(_rest(entry))
        elif entry:
            go(_visit(entry, name, times, jobs), atlas.site(past.tasks[entry.task]))
            place, free = atlas.exit(past.tasks[entry.task]), entry.finish or 0
    if outset.end and times.legs[name][-1].length:
        home = describe_place(robot.end or robot.position)
        points = (outset.end.point,) if outset.end.point else ()
        go(Item("home", "", home, points, arrive=times.trips[name][-1].arrive), outset.end)
    itinerary.items += rests
    return itinerary


def _visit(visit: Visit, robot: str, times: Timetable, jobs: dict[str, Job]) -> Item:
    job, task, atlas = jobs[visit.task], times.past.tasks[visit.task], times.past.atlas
    return Item(
        "job",
        job.name,
        job.place,
        tuple(dict.fromkeys(place.point for place in (atlas.site(task), atlas.exit(task)) if place.point)),
        arrive=visit.arrive,
        start=job.start,
        finish=job.finish,
        leave_by=visit.leave,
        teammates=tuple(member for member in job.team if member != robot),
        late=job.late or None,
        note=job.note,
    )


def _rest(rest: Rest) -> Item:
    return Item("break", rest.name, start=rest.start, finish=rest.finish)


def _sets_off(free: float, rests: list[Item], arrives: float | None) -> float:
    for rest in rests:
        if (rest.start or 0) <= free + leeway(free):
            free = max(free, rest.finish or 0)
    return free if arrives is None else min(free, arrives)


def _place_breaks(rests: list[Item], onward: Item) -> None:
    goal = f"to {onward.name}" if onward.name else "home"
    for rest in rests:
        if (rest.start or 0) < (onward.leave or 0):
            rest.place = "before leaving"
        elif (rest.start or 0) < (onward.arrive or 0):
            rest.place = f"on the way {goal}"
        else:
            rest.place = f"at {onward.name}, before the work" if onward.name else "at home"
