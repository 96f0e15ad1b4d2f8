"""The `mixed` family: fleet size, kinds, skills, depots, map shape and workload all vary."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, distance, kernel, log_uniform, randint, uniform
from muster.worlds.delivery import standard
from muster.worlds.delivery.standard import Sizes
from muster.worlds.delivery.tables import Tables

SKILLS = (*standard.SKILLS, "grip", "scan", "weld")
KINDS = (*standard.KINDS, "tug", "mule")
MOST_DEPOTS = 4
TASKS_A_ROBOT = (0.75, 2.5)
STANDARD_SHARE = 0.25  # the share of scenarios that have the standard family's kinds, needs and map
STANDARD_IDEAL_MAKESPAN = 300.0  # what `_ideal_makespan` gives in that family


@kernel
def draw(tables: Tables, streams: Array, fixed: Sizes, most: int, exact_share: float, needs: Array) -> None:
    """Draws an episode from each stream. A size that is 0 in `fixed` varies, and `needs` is working space."""
    fewest = fixed.robots or len(standard.KINDS)
    depots, skills = fixed.depots or standard.DEPOTS, fixed.skills or len(standard.SKILLS)
    for index, stream in enumerate(streams):
        episode, robots = tables.episodes[index], min(int(log_uniform(stream, fewest, most + 1)), most)
        tasks = fixed.tasks or int(robots * between(stream, *TASKS_A_ROBOT))
        if exact_share and uniform(stream) < exact_share:
            standard.draw_one(tables, index, Sizes(standard.ROBOTS, standard.TASKS, depots, skills), stream)
        elif uniform(stream) < STANDARD_SHARE:
            standard.draw_one(tables, index, Sizes(robots, tasks, depots, skills), stream)
        else:
            episode.robots, episode.first_task = robots, 1 + (fixed.depots or randint(stream, 1, MOST_DEPOTS))
            episode.rows = episode.first_task + tasks
            _draw_map(tables, index, stream)
            _draw_fleet(tables, index, fixed.skills, stream)
            _draw_work(tables, index, needs, stream)
        # The limit is several times what a good method takes, so that makespans measure speed, not failure.
        span = _ideal_makespan(tables, index)
        episode.limit = int(5 * span + 2 * STANDARD_IDEAL_MAKESPAN)
        # `par` is near what a good method takes. Goods and time then nearly cancel, so the critic has less to learn.
        episode.par = 1.6 * span + STANDARD_IDEAL_MAKESPAN / 3


@kernel
def _draw_map(tables: Tables, index: int, stream: Array) -> None:
    episode, rows = tables.episodes[index], tables.rows[index]
    width = log_uniform(stream, 40.0, 170.0)
    height, clustering = width * min(between(stream, 0.3, 1.3), 1.0), between(stream, -1.0, 0.9)
    for row in range(1, episode.rows):
        site = rows[row]
        site.x, site.y = between(stream, 0.0, width), between(stream, 0.0, height)
        if row > episode.first_task and uniform(stream) < clustering:
            near = rows[randint(stream, episode.first_task, row - 1)]
            site.x, site.y = 0.8 * near.x + 0.2 * site.x, 0.8 * near.y + 0.2 * site.y


@kernel
def _draw_fleet(tables: Tables, index: int, fixed_skills: int, stream: Array) -> None:
    """Draws the robots. Each of the first few defines a kind, and each of the rest copies one of them."""
    episode, robots, levels = tables.episodes[index], tables.robots[index], tables.skills[index]
    kinds, skills = randint(stream, 2, min(len(KINDS), episode.robots)), fixed_skills or randint(stream, 1, len(SKILLS))
    homes = episode.first_task if uniform(stream) < 0.8 else episode.rows
    rate = log_uniform(stream, 0.5, 3.0)
    for slot in range(episode.robots):
        robot, home = robots[slot], tables.rows[index, randint(stream, 1, homes - 1)]
        robot.x, robot.y, robot.kind = home.x, home.y, slot if slot < kinds else randint(stream, 0, kinds - 1)
        if slot < kinds:
            robot.speed, robot.rate = log_uniform(stream, 0.6, 2.4), rate * log_uniform(stream, 0.7, 1.4)
            robot.capacity = 0 if slot > 1 and uniform(stream) < 0.1 else int(log_uniform(stream, 2.0, 17.0))
            for skill in range(skills):
                if uniform(stream) < 0.35 or skill % kinds == slot:
                    levels[slot, skill] = int(log_uniform(stream, 1.0, 2.9))
        model = robots[robot.kind]
        robot.speed, robot.capacity, robot.rate = model.speed, model.capacity, model.rate
        for skill in range(skills):
            levels[slot, skill] = levels[robot.kind, skill]


@kernel
def _draw_work(tables: Tables, index: int, needs: Array, stream: Array) -> None:
    """Draws the tasks and outages. A task needs some of the skills of a few robots, so the fleet can always do it."""
    episode, robots, rows = tables.episodes[index], tables.robots[index], tables.rows[index]
    cargo = 0.0
    for robot in robots[: episode.robots]:
        cargo += robot.capacity / episode.robots
    amount, largest_team = cargo * log_uniform(stream, 0.7, 4.5), randint(stream, 1, 4)
    for row in range(episode.first_task, episode.rows):
        rows[row].amount = np.ceil(amount * between(stream, 0.4, 1.6))
        needs[:] = 0.0
        first = randint(stream, 0, episode.robots - 1)
        for member in range(randint(stream, 1, largest_team) * (uniform(stream) < 0.9)):
            for skill in range(len(needs)):
                needs[skill] += tables.skills[index, (first + member) % episode.robots, skill]
        for skill in range(len(needs)):
            tables.needs[index, row, skill] = needs[skill] * (uniform(stream) < 0.7)
    stretch, late_share = _ideal_makespan(tables, index) / STANDARD_IDEAL_MAKESPAN, between(stream, -0.15, 0.6)
    for task in rows[episode.first_task + 1 : episode.rows]:
        task.release = int(stretch * between(stream, 30.0, 350.0)) if uniform(stream) < late_share else 0
    outages = int(episode.robots * between(stream, 0.0, 0.4))
    standard.draw_outages(tables.outages[index, : episode.robots], outages, stretch, stream)


@kernel
def _ideal_makespan(tables: Tables, index: int) -> float:
    """Returns the time that the work would take if every robot always carried a full load, and none needed help."""
    episode, rows, span = tables.episodes[index], tables.rows[index], 0.0
    for task in rows[episode.first_task : episode.rows]:
        onward, flow = np.inf, 0.0
        for depot in rows[1 : episode.first_task]:
            onward = min(onward, distance(task, depot))
        for robot in tables.robots[index, : episode.robots]:
            flow += robot.capacity / (1 + 2 * (onward / robot.speed + robot.capacity / robot.rate))
        span += max(task.amount, 8.0) / flow
    return span
