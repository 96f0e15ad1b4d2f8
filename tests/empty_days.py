"""What could be done on one of `random_day`'s days if there were no other work, worked out without Muster."""

import itertools
import math


def without_contradictions(day):
    """Leaves out the ends that their robots cannot reach, and the pins that cannot hold. All else may be hopeless."""
    for robot in day["robots"]:
        if "end" in robot and not _gets_home(day, robot, robot["position"], robot.get("available_from", 0), 0, 0):
            del robot["end"]
    for task in day["tasks"]:
        if not (_has_a_team(day, task) and _keeps_to_the_lags(day["tasks"], task)):
            task.pop("start", None)
            task.pop("robots", None)
    return day


def _opens(task):
    return task.get("start", task["release"])


def _closes(task):
    latest = task.get("latest_start", math.inf), task.get("deadline", math.inf) - task["duration"]
    return min(*latest, task.get("start", math.inf))


def _distance(day, robot, origin, goal):
    if origin == goal or goal is None:
        return 0
    if "distances" not in day:
        return math.dist(day["places"][origin], day["places"][goal])
    return day["profiles"].get(robot.get("profile"), day["distances"])[origin][goal] or math.inf


def _trip_ends(time, travel, breaks):
    """Each break is taken as soon as it may be, on the road too."""
    for pause in breaks:
        begins = max(time, pause["release"])
        if begins > pause["latest_start"]:
            return math.inf
        time, travel = begins + pause["duration"], max(travel - (begins - time), 0)
    return time + travel


def _gets_home(day, robot, place, time, travelled, breaks_taken):
    end = robot.get("end", robot["position"]) if robot.get("returns", True) else None
    way, breaks = _distance(day, robot, place, end), robot.get("breaks", [])[breaks_taken:]
    for taken in range(len(breaks) + 1):
        home = _trip_ends(time, way / robot["speed"], breaks[:taken])
        if all(home <= pause["latest_start"] for pause in breaks[taken:]):
            break
    return home <= robot.get("available_until", 1e9) and travelled + way <= robot.get("range", 1e9)


def _arrivals(day, robot, task):
    """With none of its breaks on the way, with the first, and so on."""
    travel, breaks = (
        _distance(day, robot, robot["position"], task["position"]) / robot["speed"],
        robot.get("breaks", []),
    )
    return [_trip_ends(robot.get("available_from", 0), travel, breaks[:taken]) for taken in range(len(breaks) + 1)]


def _can_start(day, robot, task, start):
    stops = robot["position"], task["position"], task.get("end", task["position"])
    travelled = sum(_distance(day, robot, *leg) for leg in itertools.pairwise(stops))
    return any(
        arrival <= start and _gets_home(day, robot, stops[-1], start + task["duration"], travelled, taken)
        for taken, arrival in enumerate(_arrivals(day, robot, task))
    )


def _has_a_team(day, task):
    pinned = task.get("robots", [])
    robots = [robot for robot in day["robots"] if robot["name"] in pinned or not pinned]
    starts = {max(arrival, _opens(task)) for robot in robots for arrival in _arrivals(day, robot, task)}
    for start in (start for start in starts if start <= _closes(task)):
        team = [robot for robot in robots if _can_start(day, robot, task, start)]
        levels = {skill: sum(robot["skills"].get(skill, 0) for robot in team) for skill in task["needs"]}
        is_skilled = all(levels[skill] >= need for skill, need in task["needs"].items())
        if is_skilled and len(team) >= max(task.get("team_size", 1), len(pinned)):
            return True
    return False


def _keeps_to_the_lags(tasks, pinned):
    """No task that has to be done pushes this one past its `start`, or is pushed out of its window by that."""
    if "start" not in pinned:
        return True
    by_name, bound, gaps = {task["name"]: task for task in tasks}, set(), []
    for task in reversed(tasks):  # each follows only earlier ones
        if task["name"] in bound or "start" in task or "prize" not in task:
            for lag in task.get("after", ()):
                bound.add(lag["task"])
                offset = 0 if "from" in lag else by_name[lag["task"]]["duration"]
                gaps += [(lag["task"], task["name"], offset + lag.get("min", 0))]
                gaps += [(task["name"], lag["task"], -offset - lag.get("max", math.inf))]

    def earliest(starts):
        for _, (first, second, gap) in itertools.product(tasks, gaps):
            starts[second] = max(starts[second], starts[first] + gap)
        return starts

    by_all = earliest({name: _opens(task) for name, task in by_name.items()})
    by_the_pin = earliest(dict.fromkeys(by_name, -math.inf) | {pinned["name"]: pinned["start"]})
    return by_all[pinned["name"]] <= pinned["start"] and all(by_the_pin[n] <= _closes(by_name[n]) for n in by_name)
