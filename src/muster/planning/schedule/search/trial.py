"""The plan that an iteration changes, with all that its steps share."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.sets import IndexSet
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.commitments import Commitments
from muster.planning.schedule.instance import Instance, is_end, is_task
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import (
    TAIL,
    Routes,
    leaving,
    start_time,
)
from muster.planning.schedule.search.neighbours import Neighbours
from muster.planning.schedule.search.timing import Propagation
from muster.planning.schedule.search.tuning import Tuning
from muster.planning.schedule.stations.supplying import Supplies
from muster.problems.scenario import MAX_ROBOTS


class Region(Struct):
    """The part of a plan that one chain may change."""

    tasks: Array
    has_task: Array  # [T]
    has_robot: Array  # [R]

    @staticmethod
    def of(has_task: Array, has_robot: Array) -> "Region":
        return Region(np.flatnonzero(has_task), has_task, has_robot)

    @staticmethod
    def whole(instance: Instance) -> "Region":
        return Region.of(np.ones(instance.task_count, bool), np.ones(len(instance.robots), bool))


class InsertionStrategy(Struct):
    """The choices that steer the insertions of one iteration."""

    margin: float = math.inf  # how much dearer than the best an offer may be and still be kept, in case that fails
    # Whether a task is inserted even at more than it is worth, or by a way that only a later task may open.
    insists: bool = False
    prunes: bool = False  # whether tasks that still do not pay, once all are in, are taken out again
    invites: bool = False  # whether robots may join a task as guests, in case it is a short cut for them
    appends: bool = False  # whether tasks go only to the ends of routes
    most_robots: int = MAX_ROBOTS  # the most robots that are considered for a task
    looks_everywhere: bool = True  # whether a task is offered all gaps, and not only those near it
    blink: float = 0.0  # the chance that an offer is overlooked
    polish_chance: float = 0.0  # the chance that twins try swaps after the insertions
    by_tail: float = 0.0  # the weight of tails against starts in `rank`, from 0 to 1


class Trial(Struct):
    """The routes that an iteration changes, with their prices, settings and working space."""

    problem: Problem
    routes: Routes
    prices: pricing.Prices
    timing: Propagation
    supplies: Supplies
    commitments: Commitments
    neighbours: Neighbours
    region: Region
    tuning: Tuning
    strategy: InsertionStrategy
    stream: Array
    waiting: IndexSet  # a stack of the tasks to insert
    inserted: IndexSet  # the tasks that this iteration has inserted
    barred: IndexSet  # robots that have failed at the task in hand, and get no more offers of it
    failed_robots: IndexSet  # robots whose offers have failed since the last attempt to insert the waiting tasks began
    opened: IndexSet  # gaps that this iteration may have given room, and that every task is offered
    gaps: IndexSet  # the gaps that are listed for the task in hand

    @staticmethod
    def of(
        routes: Routes, prices: pricing.Prices, neighbours: Neighbours, region: Region, tuning: Tuning, stream: Array
    ) -> "Trial":
        problem, timing = prices.problem, Propagation.of(routes, prices)
        return Trial(
            problem=problem,
            routes=routes,
            prices=prices,
            timing=timing,
            supplies=Supplies.of(timing, stream),
            commitments=Commitments.of(prices, routes),
            neighbours=neighbours,
            region=region,
            tuning=tuning,
            strategy=InsertionStrategy(),
            stream=stream,
            waiting=IndexSet.below(routes.instance.task_count),
            inserted=IndexSet.below(routes.instance.task_count),
            barred=IndexSet.below(len(routes.robots)),
            failed_robots=IndexSet.below(len(routes.robots)),
            opened=IndexSet.below(len(routes.visits)),
            gaps=IndexSet.below(len(routes.visits)),
        )


@inner
def tail_after(trial: Trial, stop: int) -> float:
    """Returns how long the plan goes on from a stop's start, or 0 where tails are not kept."""
    return leaving(trial.routes, TAIL, stop) if hooks.sides(trial.problem) > TAIL else 0.0


@inner
def rank(trial: Trial, stop: int) -> float:
    """Returns a number that never falls along a route or a lag. A change that keeps it rising cannot deadlock."""
    instance, by_tail = trial.routes.instance, trial.strategy.by_tail
    if not is_task(instance, stop):
        return np.inf if is_end(instance, stop) else -np.inf
    return (1 - by_tail) * start_time(trial.routes, stop) - by_tail * tail_after(trial, stop)
