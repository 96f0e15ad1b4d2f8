"""From a scenario to the `Problem` that planners read."""

from typing import Any

import numpy as np

from muster.planning.draft import Draft
from muster.planning.problem import BREAK, LAG, LINK, ROBOT, STOP, Lists, Objective, Problem, Settled, Units
from muster.planning.roads import Roads
from muster.worlds.contract import Array
from muster.worlds.scenario import TOLERANCE, reachable
from muster.worlds.schedule.checker import leeway
from muster.worlds.schedule.geography import Geography
from muster.worlds.schedule.scenario import ScheduleScenario

SAMPLED_PLACES = 200
NEAR_ONES = 4
MOST_GUESTS = 2  # members that are of no use to a task, but for whom it is a short cut


def compile_problem(scenario: ScheduleScenario) -> Problem:
    places, count = Geography.of(scenario), len(scenario.tasks)
    origin = min(robot.available_from for robot in scenario.robots)
    skills, needs = _skills_and_needs(scenario)
    levels, species = np.unique(skills, axis=0, return_inverse=True)

    robots = np.zeros(len(scenario.robots), ROBOT)
    robots["start"], robots["end"], robots["range"] = places.starts, places.ends, np.inf
    robots["pace"] = [1 / robot.speed for robot in scenario.robots]
    robots["available"] = [robot.available_from - origin for robot in scenario.robots]
    robots["species"], robots["skill_bits"] = species.ravel(), _bits(skills)
    _join_twins(robots)

    stops = np.zeros(count + 2 * len(robots), STOP)
    tasks, starts, _ = np.split(stops, [count, count + len(robots)])
    stops["place"] = stops["exit"] = [*range(count), *places.starts, *places.ends]
    stops["deadline"] = stops["due"] = stops["prize"] = stops["worth"] = np.inf
    starts["release"] = robots["available"]
    tasks["duration"] = [task.duration for task in scenario.tasks]
    tasks["release"] = [max(task.release - origin, 0) for task in scenario.tasks]
    if scenario.limit is not None:
        tasks["deadline"] = scenario.limit - origin + leeway(scenario.limit) / 2
    tasks["need_bits"], stops["seats"] = _bits(needs), 1
    numbers = {task.name: number for number, task in enumerate(scenario.tasks)}
    is_metric = scenario.distances is None
    tasks["seats"] = (_largest_teams(skills, needs) + (0 if is_metric else MOST_GUESTS)).clip(1, len(robots))
    stops["first_seat"] = stops["seats"].cumsum() - stops["seats"]

    follows = [(numbers[name], later) for later, task in enumerate(scenario.tasks) for name in sorted(set(task.after))]
    lags = np.array([(earlier, later, 0, np.inf) for earlier, later in follows], LAG)
    bounds = lags["later"].searchsorted(np.arange(count + 1))
    tasks["first_lag"], tasks["last_lag"] = bounds[:-1], bounds[1:]

    roads, nobody = Roads.of(places), _robot_lists([[]], len(stops))
    problem = Problem(
        stops=stops,
        tasks=tasks,
        robots=robots,
        levels=levels,
        needs=needs,
        suffices=_suffices(levels, needs),
        lags=lags,
        links=_links(lags, stops),
        breaks=np.zeros(0, BREAK),
        pinned=nobody,
        former=nobody,
        order=np.array(scenario.task_order, np.uint32),
        roads=roads,
        no_way=np.inf,
        is_metric=is_metric,
        is_plain=True,
        objective=Objective(makespan=1.0),
        settled=Settled(makespan=-float(origin)),
        units=_units(roads, tasks, robots),
        origin=float(origin),
    )
    return frozen(problem)


def pinned_to(problem: Problem, teams: list[list[int]]) -> Problem:
    """The same problem, in which a task that has no pin yet chooses among these robots alone."""
    teams = [problem.pinned.at(task) or team for task, team in enumerate(teams)]
    return frozen(problem._replace(pinned=_robot_lists(teams, len(problem.stops))))


def with_seats_for(problem: Problem, draft: Draft) -> Problem:
    """The same problem, with room for teams as large as the draft's."""
    stops, count = problem.stops.copy(), len(problem.tasks)
    stops["seats"][:count] = np.maximum(problem.tasks["seats"], [len(team) for team in draft.teams(count)])
    stops["first_seat"] = stops["seats"].cumsum() - stops["seats"]
    return frozen(problem._replace(stops=stops, tasks=stops[:count]))


def ending_by(problem: Problem, time: float) -> Problem:
    """The same problem, in which no robot that works is home later than this."""
    stops, robots = problem.stops.copy(), len(problem.robots)
    ends = stops["deadline"][-robots:]
    # A robot that is not there until later can stay unused.
    ends[:] = np.minimum(ends, np.maximum(time + 1e-12 * (abs(time) + problem.units.time), problem.robots["available"]))
    return frozen(problem._replace(stops=stops, tasks=stops[: len(problem.tasks)]))


def _robot_lists(teams: list[list[int]], stops: int) -> Lists:
    owners = np.repeat(np.arange(len(teams)), [len(team) for team in teams])
    return Lists.of(np.array([robot for team in teams for robot in team], np.uint32), owners, stops)


def frozen(whole: Any) -> Any:
    """Makes every array in some nested tuples read-only."""
    if isinstance(whole, np.ndarray):
        whole.flags.writeable = False
    for part in whole if isinstance(whole, tuple) else ():
        frozen(part)
    return whole


def _skills_and_needs(scenario: ScheduleScenario) -> tuple[Array, Array]:
    columns = {skill: column for column, skill in enumerate(scenario.skills)}
    skills, needs = (np.zeros((len(table), len(columns) + 1)) for table in (scenario.robots, scenario.tasks))
    for row, robot in zip(skills, scenario.robots):
        for skill, level in robot.skills.items():
            row[columns[skill]] = level
    for row, task in zip(needs, scenario.tasks):
        for skill, need in task.needs.items():
            if need > TOLERANCE:
                row[columns[skill]] = reachable(need)
    skills[:, -1], needs[:, -1] = 1, ~needs.any(1)
    needed = needs.any(0)
    return skills[:, needed].copy("C"), needs[:, needed].copy("C")


def _bits(levels: Array) -> Array:
    return (levels > 0) @ (1 << np.arange(levels.shape[1]))


def _join_twins(robots: Array) -> None:
    rings: dict[object, list[int]] = {}
    for index, likeness in enumerate(robots[["species", "end", "pace", "profile"]].tolist()):
        rings.setdefault(likeness, []).append(index)
    for ring in rings.values():
        robots["next_twin"][ring] = ring[1:] + ring[:1]


def _largest_teams(skills: Array, needs: Array) -> Array:
    """No team in which every member reduces some need can be larger: the weakest robots would cover each by then."""
    sizes = np.zeros(len(needs), np.int64)
    for levels, wanted in zip(skills.T, needs.T):
        sizes += np.where(wanted > 0, np.sort(levels[levels > 0]).cumsum().searchsorted(wanted) + 1, 0)
    return sizes


def _suffices(levels: Array, needs: Array) -> Array:
    suffices = np.ones((len(needs), len(levels)), bool)
    for held, wanted in zip(levels.T, needs.T):
        suffices[wanted > 0] &= wanted[wanted > 0, None] - held <= TOLERANCE
    return suffices


def _links(lags: Array, stops: Array) -> tuple[Lists, Lists]:
    """A lag's most is a link in the other direction: the earlier task cannot start too long before the later."""
    bounded, durations = lags[np.isfinite(lags["most"])], stops["duration"]
    tails, heads = np.r_[lags["earlier"], bounded["later"]], np.r_[lags["later"], bounded["earlier"]]
    links = np.zeros((2, len(tails)), LINK)
    links["gap"] = np.r_[lags["least"], -bounded["most"] - durations[bounded["earlier"]] - durations[bounded["later"]]]
    links["other"], links["orders"] = [heads, tails], np.arange(len(tails)) < len(lags)
    return Lists.of(links[0], tails, len(stops)), Lists.of(links[1], heads, len(stops))


def _units(roads: Roads, tasks: Array, robots: Array) -> Units:
    """From a sample of the distances. Those far beyond the rest only mean "no way", and have no say."""
    places = np.unique(np.r_[tasks["place"], robots["start"]])
    sample = roads.from_places(places[:: -(-len(places) // SAMPLED_PLACES)])[:, places]
    nearest = np.sort(np.where(sample > 0, sample, np.inf))[:, :NEAR_ONES]
    if not np.isfinite(nearest).any():
        return Units(float(tasks["duration"].sum() / max(len(tasks), 1)) / 2 or 1.0, 1.0, float(robots["pace"].min()))
    # Among places that are spread evenly, none is further off than this.
    furthest = 4 * np.sqrt(len(places)) * np.quantile(nearest[np.isfinite(nearest[:, 0]), 0], 0.5, method="lower")
    pace = float(1 / np.mean(1 / robots["pace"]))
    time = (tasks["duration"].sum() / max(len(tasks), 1) + sample[sample <= furthest].mean() * pace) / 2
    return Units(float(time), float(nearest[nearest <= furthest].mean()), pace)
