"""A delivery problem as the search reads it: numbered, in arrays that nothing changes."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array, merged_spans, need_less_rounding
from muster.kernels.compiled import records
from muster.planning.skills import as_bits, largest_teams
from muster.problems.delivery.scenario import DeliveryScenario

NEAR_DEPOTS = 8  # how many of the nearest depots a task may be supplied from, if no stock can run out
EXTRA_CARRIERS = 8  # the seats of a meeting beyond the largest team that a task could need

SITE = records(x="f8", y="f8", amount="f8", release="f8", need_bits="i8")  # a depot's amount is its stock
CARRIER = records(
    speed="f8",
    pace="f8",
    capacity="f8",
    rate="f8",
    skill_bits="i8",
    species="u4",  # a number that is equal for robots with equal skills
    first_outage="u4",
    last_outage="u4",
)
OUTAGE = records(begins="f8", ends="f8")


class Problem(NamedTuple):
    sites: Array  # the T tasks, then the depots, then where each robot starts
    tasks: Array
    robots: Array
    levels: Array  # [R, skills]
    needs: Array  # [T, skills]
    outages: Array  # the outages of all robots; each robot's are in order and do not overlap
    depots: Array  # [T, some] the depots to load at for each task, nearest first
    seats: int  # the most members of a meeting
    limit: float
    trip: float  # the typical steps from a depot to a task, with the loading
    cargo: float  # the typical load
    speed: float  # the robots' mean speed

    @staticmethod
    def of(scenario: DeliveryScenario) -> "Problem":
        scenario = scenario.flattened()
        levels = np.array([[robot.skills.get(name, 0.0) for name in scenario.skills] for robot in scenario.robots])
        needs = np.array(
            [[need_less_rounding(task.needs.get(name, 0.0)) for name in scenario.skills] for task in scenario.tasks]
        )
        sites, (robots, outages) = _sites(scenario), _robots(scenario)
        tasks, depots = sites[: len(needs)], sites[len(needs) : -len(robots)]
        tasks["need_bits"], robots["skill_bits"] = as_bits(needs), as_bits(levels)
        robots["species"] = np.unique(np.c_[levels, np.ones(len(levels))], axis=0, return_inverse=True)[1].ravel()

        ways = np.hypot(tasks["x"][:, None] - depots["x"], tasks["y"][:, None] - depots["y"])
        # Where stock can run out, any depot may be the last that has some.
        nearest = ways.argsort(1)[:, : NEAR_DEPOTS if np.isinf(depots["amount"]).all() else None]
        carriers, speed = robots[robots["capacity"] > 0], robots["speed"].mean()
        loads = np.minimum(carriers["capacity"], tasks["amount"].mean())
        return Problem(
            sites=sites,
            tasks=tasks,
            robots=robots,
            levels=levels,
            needs=needs,
            outages=outages,
            depots=np.ascontiguousarray(nearest + len(tasks), np.uint32),
            seats=min(int(largest_teams(levels, needs).max()) + EXTRA_CARRIERS, len(robots)),
            limit=float(scenario.limit),
            trip=float(max(1.0, ways.min(1).mean() / speed + (loads / carriers["rate"]).mean())),
            cargo=float(loads.mean()),
            speed=float(speed),
        )


def _sites(scenario: DeliveryScenario) -> Array:
    rows = [(*task.position, task.amount, task.release, 0) for task in scenario.tasks]
    rows += [(*depot.position, np.inf if depot.stock is None else depot.stock, 0, 0) for depot in scenario.depots]
    return np.array(rows + [(*robot.position, 0, 0, 0) for robot in scenario.robots], SITE)


def _robots(scenario: DeliveryScenario) -> tuple[Array, Array]:
    robots = np.zeros(len(scenario.robots), CARRIER)
    outages = [merged_spans(robot.outages) for robot in scenario.robots]
    robots[["speed", "capacity", "rate"]] = [(robot.speed, robot.capacity, robot.rate) for robot in scenario.robots]
    bounds = np.cumsum([0, *map(len, outages)])
    robots["pace"], robots["first_outage"], robots["last_outage"] = 1 / robots["speed"], bounds[:-1], bounds[1:]
    return robots, np.array([span for spans in outages for span in spans], OUTAGE)
