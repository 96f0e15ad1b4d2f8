"""From a scenario to the `Problem` that planners read."""

import numpy as np

from muster.arithmetic import EARTH_RADIUS, TOLERANCE, Array, leeway, reachable
from muster.planning.problem import BREAK, LAG, LINK, ROBOT, STOP, Lists, Objective, Problem, Settled, Units
from muster.planning.roads import Roads
from muster.planning.variants import frozen, robot_lists
from muster.problems.scenario import feature_set
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.scenario import ScheduleScenario

FEATURES = feature_set(
    scenario="world name coordinates distances limit robots tasks",
    robots="name kind position end speed skills available_from",
    tasks="name position needs duration after release",
)
MOST_TABLED_PLACES = 1500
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

    roads, nobody = _roads(places), robot_lists([[]], len(stops))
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


def _roads(places: Geography) -> Roads:
    scenario, no_points = places.scenario, np.zeros((0, 3))
    if scenario.distances is not None or places.size <= MOST_TABLED_PLACES:
        table = places.distances()[None]
        return Roads(table, table if scenario.distances is None else table.mT.copy(), no_points, 0.0)
    no_table, (first, second) = np.zeros((0, 0, 0)), np.array(places.positions, float).T
    if scenario.coordinates == "xy":
        return Roads(no_table, no_table, np.stack([first, second, np.zeros(places.size)], 1), 0.0)
    lat, lon = np.radians(first), np.radians(second)
    points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], 1)
    return Roads(no_table, no_table, points, EARTH_RADIUS)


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
