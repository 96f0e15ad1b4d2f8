"""A schedule as tracks and sites."""

from muster.problems.schedule.checker import timetable
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.scenario import SchedulePlan, ScheduleScenario
from muster.problems.timeline import Site, Span, Timeline, Track, describe_needs


def timeline(scenario: ScheduleScenario, plan: SchedulePlan) -> Timeline:
    played = timetable(scenario, plan.task_names())
    places = Geography.of(scenario)
    points = places.points().tolist()
    sites = {
        task.name: Site(task.name, x, y, True, describe_needs(task.needs), task.release)
        for task, (x, y) in zip(scenario.tasks, points)
    }
    tracks = []
    for robot, start, end in zip(scenario.robots, places.starts, places.ends):
        x, y = points[start]
        track, free = Track(robot.name, describe_needs(robot.skills), [(0, x, y)]), robot.available_from
        track.record(Span(0, free, "out", ""), x, y)
        for visit in played.visits[robot.name]:
            site, (arrive, begin, finish) = (
                sites[visit.task],
                (visit.arrive or 0, visit.start or 0, visit.finish or 0),
            )
            track.record(Span(free, arrive, "travel", site.name), site.x, site.y)
            track.record(Span(arrive, begin, "wait", site.name), site.x, site.y)
            track.record(Span(begin, finish, "work", site.name), site.x, site.y)
            free = site.done = finish
        track.record(Span(free, played.home_at[robot.name], "travel", "home"), *points[end])
        tracks.append(track)
    homes = [Site("", x, y, False) for x, y in points[len(scenario.tasks) :]]
    return Timeline(played.metrics["makespan"], tracks, [*homes, *sites.values()])
