"""Converts scenarios to the tables of their days, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array, need_less_rounding
from muster.problems.scenario import feature_set, kind_of
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.geography import Geography
from muster.problems.schedule.mistyped_places import on_unit_sphere
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario, features_of
from muster.problems.schedule.travel import Place
from muster.worlds.schedule.day.tables import ABSENT, NONE, WEIGHTS, Sizes, Tables, blank
from muster.worlds.schedule.sums import total

PLAYED = ("skills", "carries", "windows", "appointments", "prizes", "shifts", "rota", "batteries", "lateness", "future")
DAY_FEATURES = features_of(PLAYED) | BASIC_FEATURES | feature_set(tasks="after")
ANY_NUMBER = 2**31  # the number of plugs of a charger that has no limit


class Map:
    """The places of one scenario, by the numbers of their spots."""

    def __init__(self, scenario: ScheduleScenario) -> None:
        self.atlas = Atlas(scenario)
        self.places, self.has_matrix = Geography(self.atlas), scenario.distances is not None
        self.is_globe = scenario.coordinates == "latlon" and not self.has_matrix
        self.spots: dict[int, Place] = {}

    def write(self, tables: Tables, index: int) -> None:
        """Writes the spots' coordinates, or their labels and the distance matrix, into the tables."""
        numbers, spots = list(self.spots), tables.spots[index]
        if self.has_matrix:
            spots["label"][numbers] = [self.places.add(place) for place in self.spots.values()]
            size = len(self.places.places)
            # A matrix may lack the legs that no plan can have.
            tables.distances[index, :size, :size] = np.nan_to_num(self.places.distances(), posinf=0)
            np.fill_diagonal(tables.distances[index], 0)
            return
        points = np.array([place.point for place in self.spots.values()], float)
        for axis, values in zip("xyz", (on_unit_sphere(points) if self.is_globe else points).T):
            spots[axis][numbers] = values

    def position(self, entry: np.void) -> Any:
        """Returns the position of a spot or of a log entry, as a scenario writes it."""
        if self.has_matrix:
            return self.places.places[entry["label"]].label
        x, y, z = float(entry["x"]), float(entry["y"]), float(entry["z"])
        return (
            tuple(np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).tolist()) if self.is_globe else (x, y)
        )


def sizes_of(scenario: ScheduleScenario, skills: int) -> Sizes:
    robots, tasks = scenario.robots, scenario.tasks
    spots = 3 * len(robots) + len(scenario.chargers) + 2 * len(tasks)
    return Sizes(
        robots=len(robots),
        tasks=max(len(tasks), 1),
        skills=1 + skills,
        chargers=len(scenario.chargers),
        windows=max((len(task.windows) for task in tasks), default=0),
        shifts=max(len(robot.shifts) or 1 for robot in robots),
        outages=max(len(robot.outages) for robot in robots),
        links=sum(len(task.after) for task in tasks),
        labels=0
        if scenario.distances is None
        else min(spots, 2 * len(Atlas(scenario).matrices[None].goals) + len(robots)),
    )


def pack(scenarios: Sequence[ScheduleScenario], skills: Sequence[str], kinds: Sequence[str] = ()) -> Tables:
    sizes = Sizes(*np.max([sizes_of(scenario, len(skills)) for scenario in scenarios], 0).tolist())
    tables = blank(len(scenarios), sizes)
    for index, scenario in enumerate(scenarios):
        write(tables, index, scenario, skills, kinds).write(tables, index)
    prepare(tables)
    return tables


def write(tables: Tables, index: int, scenario: ScheduleScenario, skills: Sequence[str], kinds: Sequence[str]) -> Map:
    """Writes a scenario into the tables, except for its spots. Returns the map that can write those."""
    places, episode = Map(scenario), tables.episodes[index]
    episode["robots"], episode["tasks"], episode["chargers"] = map(
        len, (scenario.robots, scenario.tasks, scenario.chargers)
    )
    episode["has_matrix"], episode["radius"] = places.has_matrix, EARTH_RADIUS * places.is_globe
    episode["limit"] = scenario.limit or np.inf
    for name in WEIGHTS:
        episode[f"{name}_weight"] = getattr(scenario.objective, name)
    for slot, robot in enumerate(scenario.robots):
        _write_robot(tables, index, slot, robot, places)
        tables.robots["kind"][index, slot] = kinds.index(kind_of(robot)) if kinds else 0
        tables.skills[index, slot] = [1, *(robot.skills.get(name, 0) for name in skills)]
        tables.is_open_to[index, slot, : len(scenario.chargers)] = [each.serves(robot) for each in scenario.chargers]
    for row, charger in zip(tables.chargers[index], scenario.chargers):
        row["duration"], row["pace"], row["plugs"] = (
            charger.duration,
            1 / (charger.rate or np.inf),
            charger.plugs or ANY_NUMBER,
        )
        places.spots[row["spot"]] = places.atlas.site(charger)
    for number, task in enumerate(scenario.tasks):
        _write_task(tables, index, number, task, places)
        presence = task.team_size if task.team_size > 1 or not task.needs else 0
        tables.needs[index, number] = [presence, *(need_less_rounding(task.needs.get(name, 0)) for name in skills)]
    links = scenario.precedences() if tables.links.size else []
    tables.links[index, : len(links)] = np.reshape(links, (-1, 2))
    return places


def _write_robot(tables: Tables, index: int, slot: int, robot: ScheduleRobot, places: Map) -> None:
    row, (start, end) = tables.robots[index, slot], places.atlas.trip(robot)
    row["pace"], row["full"], row["charge"], row["reserve"] = (
        1 / robot.speed,
        robot.full_charge,
        robot.first_charge,
        robot.reserve,
    )
    row["per_distance"], row["per_carrying"], row["per_work"] = robot.drain
    places.spots |= {row["spot"]: start, row["start"]: start, row["end"]: end or start}
    if end is None:
        row["end"] = NONE
    shifts = [
        (each.available_from, np.inf if each.available_until is None else each.available_until)
        for each in robot.in_each_shift
    ]
    tables.shifts[index, slot, : len(shifts)] = shifts
    tables.outages[index, slot, : len(robot.times_out)] = robot.times_out


def _write_task(tables: Tables, index: int, number: int, task: ScheduleTask, places: Map) -> None:
    row = tables.tasks[index, number]
    row["duration"], row["takes"] = task.duration, task.duration if task.takes is None else task.takes
    row["known_at"], row["release"], row["opens"], row["closes"] = task.known_at, task.release, task.opens, task.closes
    row["due"], row["prize"] = (np.inf if value is None else value for value in (task.due, task.prize))
    row["weight"], row["follows"] = task.weight, bool(task.after)
    row["exit"] = row["site"] + bool(task.end)
    places.spots |= {row["site"]: places.atlas.site(task), row["exit"]: places.atlas.exit(task)}
    tables.windows[index, number, : len(task.windows)] = list(task.windows)


def prepare(tables: Tables) -> None:
    """Derives the starting state of days that have just been written or drawn."""
    episodes, robots, tasks = tables.episodes, tables.robots, tables.tasks
    is_robot = np.arange(robots.shape[1]) < episodes["robots"][:, None]
    is_task = np.arange(tasks.shape[1]) < episodes["tasks"][:, None]
    robots["leaves"] = np.where(is_robot, tables.shifts["begins"][..., 0], np.inf)
    robots["left_at"] = robots["unplugs_at"] = np.inf
    robots["asked_at"] = -np.inf
    episodes["began"] = episodes["now"] = episodes["last_arrival"] = robots["leaves"].min(1)
    episodes["chooser"] = episodes["urgent"] = NONE
    episodes["pace"] = total(robots["pace"]) / episodes["robots"]
    tasks["state"][~is_task] = ABSENT
    holders = (tables.skills > 0).sum(1)
    tables.skill_weights[:] = np.where(holders > 0, holders / total(tables.skills.transpose(0, 2, 1)).clip(1e-300), 1)
    episodes["undone_price"] = _typical_values(tables, is_task)


def _typical_values(tables: Tables, is_task: Array) -> Array:
    """Returns each day's typical prize or cost of a task. It sees the whole day, so only the reward may use it."""
    episodes, tasks = tables.episodes, tables.tasks
    is_prized = is_task & (tasks["prize"] < np.inf)
    prizes = total(np.where(is_prized, tasks["prize"], 0)) / is_prized.sum(1).clip(1)
    spots, rows = tables.spots, np.arange(len(episodes))[:, None]
    sites, start = spots[rows, tasks["site"]], spots[rows, tables.robots["start"][:, :1]]
    ways = np.sqrt(sum((sites[axis] - start[axis]) ** 2 for axis in "xyz")) * np.maximum(episodes["radius"], 1)[:, None]
    if tables.distances.size:
        ways += tables.distances[rows, start["label"], sites["label"]]
    length, duration = (total(each * is_task) / episodes["tasks"].clip(1) for each in (ways, tasks["duration"]))
    time_weight = sum(episodes[f"{name}_weight"] for name in ("makespan", "lateness", "max_lateness", "response"))
    costs = (
        episodes["travel_weight"] * length
        + time_weight * (duration + length * episodes["pace"])
        + episodes["robots_weight"]
    )
    return np.maximum(np.maximum(prizes, costs), 1e-6)


def unpack(tables: Tables, index: int, name: str, skills: Sequence[str], kinds: Sequence[str]) -> ScheduleScenario:
    """Returns the scenario of a drawn day."""
    episode, spots = tables.episodes[index], tables.spots[index]

    def point(spot: int) -> list[float]:
        return [spots["x"][spot], spots["y"][spot]]

    def finite(**fields: float) -> dict[str, float]:
        return {field: value for field, value in fields.items() if value < np.inf}

    def robot(slot: int) -> dict[str, Any]:
        row, shift = tables.robots[index, slot], tables.shifts[index, slot, 0]
        battery = {field: row[field] for field in ("reserve", "per_distance", "per_work")} | {"capacity": row["full"]}
        return {
            "name": f"{kinds[row['kind']]}-{slot // len(kinds) + 1}",
            "kind": kinds[row["kind"]],
            "position": point(row["start"]),
            "speed": round(1 / row["pace"], 9),
            "skills": dict(zip(skills, tables.skills[index, slot, 1:])),
            "returns": bool(row["end"] != NONE),
            "outages": [span for span in tables.outages[index, slot].tolist() if span[0] < np.inf],
            "battery": battery if row["full"] < np.inf else None,
        } | finite(available_from=shift["begins"], available_until=shift["ends"])

    def task(number: int) -> dict[str, Any]:
        row = tables.tasks[index, number]
        return {
            "name": f"job-{number}",
            "position": point(row["site"]),
            "end": point(row["exit"]) if row["exit"] != row["site"] else None,
            "needs": dict(zip(skills, tables.needs[index, number, 1:])),
            **finite(**{field: row[field] for field in ("duration", "takes", "known_at", "release", "due", "prize")}),
        } | finite(latest_start=row["closes"])

    chargers = [
        {
            "name": f"charger-{number + 1}",
            "position": point(row["spot"]),
            "rate": round(1 / row["pace"], 9),
            "plugs": int(row["plugs"]),
        }
        for number, row in enumerate(tables.chargers[index, : episode["chargers"]])
    ]
    objective = {weight: episode[f"{weight}_weight"] for weight in WEIGHTS}
    entries = {"robots": [*map(robot, range(episode["robots"]))], "tasks": [*map(task, range(episode["tasks"]))]}
    return ScheduleScenario.model_validate({"name": name, "objective": objective, "chargers": chargers} | entries)
