"""A node is released to a robot once all who come before it there have left."""

from collections.abc import Sequence

from muster.dispatch.traffic.courses import Course
from muster.planning.traffic.paths import Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History

# How many nodes are released to a robot. With one it would stop at each, and more would leave less to change.
AHEAD = 2
AHEAD_WHEN_FOLLOWING = 1  # with `following`, a robot loses nothing by stopping


def release(paths: Paths, courses: Sequence[Course], now: float) -> None:
    for robot, course in enumerate(courses):
        if course.ready <= now:
            release_to(paths, robot, course)


def release_to(paths: Paths, robot: int, course: Course) -> None:
    ahead = AHEAD_WHEN_FOLLOWING if paths.bookings.following else AHEAD
    nodes = paths.steps[robot]["node"][: min(course.last_step(paths, robot), ahead) + 1].tolist()
    for step in range(course.released + 1, len(nodes)):
        # If a robot held one node twice, a report of that node would not say how far it has got.
        if nodes[step] in nodes[:step] or paths.before(robot, step):
            break
        course.released = step


def stop_with_path(past: History, paths: Paths, robot: int, course: Course, stop: Stop | None) -> Stop | None:
    """Adds `path` and `released` to a robot's stop. One that has to drive, but not yet to its stop, is told to park."""
    now, names = past.plan.now or 0.0, paths.network.names
    if past.day.tracks[course.name].back_at > now:
        return None
    steps = paths.steps[robot][: course.last_step(paths, robot) + 1]
    path, end = tuple(names[node] for node in steps["node"][1:].tolist()), names[steps["node"][-1]]
    leave, arrive = max(course.ready, now), float(steps["arrive"][-1])
    fields: dict[str, object] = {"path": path, "released": course.released}
    if stop and course.meets_at is not None:
        delay = max(arrive - stop.start, 0.0)
        fields |= {"start": stop.start + delay, "finish": stop.finish and stop.finish + delay}
        fields |= {"leave": leave if path else stop.leave, "position": end if stop.break_ else stop.position}
    elif path:
        stop = Stop(park=end, position=end, leave=leave, start=arrive)
    elif stop and stop.park is not None:
        fields |= {"park": end, "position": end}
    return stop and stop.model_copy(update=fields)
