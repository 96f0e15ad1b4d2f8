"""A chain of changes: for the least cost under simulated annealing, or for the fewest robots.

For the latter a route is closed, and its requests wait to get in elsewhere. A plan is then better if it leaves out
fewer of them, or such as have been left out less often. So the hard ones come to be placed first.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, inner, uniform
from muster.kernels.sets import IndexSet
from muster.kernels.structs import Struct
from muster.planning.chains import Stretch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.tours.changing import (
    Change,
    Settings,
    Totals,
    keep,
    recreate,
    remove,
    ruin,
    take_back,
    take_stock,
)
from muster.planning.schedule.tours.inserting import Insertion
from muster.planning.schedule.tours.model import Model, Tours, copy_tour
from muster.planning.score import Score

ANY_NUMBER = 1 << 30


class Run(Struct):
    change: Change
    best: Tours
    best_totals: Totals
    waited: Array  # the requests that were left out before the change
    absences: Array  # [T] in how many iterations each was
    scale: float  # of the temperature
    reduces: bool  # the fleet


class Chain:
    def __init__(
        self, model: Model, first: Draft, settings: Settings, stream: Array, weight: float, reduces: bool = False
    ) -> None:
        """`weight` is that of travel."""
        tasks, robots, plan = len(model.jobs), len(model.vehicles), Tours.of(model, first)
        change = Change(
            model=model,
            settings=settings,
            plan=plan,
            before=Tours.of(model, first),
            totals=Totals(),
            insertion=Insertion.of(model, plan, stream, settings.blink),
            robots=np.zeros(tasks, np.int64),
            is_closed=np.zeros(robots, bool),
            touched=IndexSet.below(robots),
            twins=IndexSet.below(robots),
            waiting=np.zeros(tasks + 1, np.int64),
            keys=np.zeros(tasks + 1),
            stream=stream,
        )
        worst = Totals(np.inf, ANY_NUMBER)
        self.run = Run(change, Tours.of(model, first), worst, np.zeros(tasks, np.int64), np.zeros(tasks), 0.0, reduces)
        self.weight = weight
        self.advance(Stretch(0, 0, 0.0, 0.0))

    def advance(self, stretch: Stretch) -> None:
        _work(self.run, stretch)

    def score(self) -> Score:
        return self._score(self.run.best_totals)

    def current_score(self) -> Score:
        return self._score(self.run.change.totals)

    def _score(self, totals: Totals) -> Score:
        return Score(totals.missing, self.weight * totals.cost, 0.0)

    def go_on_from(self, other: "Chain") -> None:
        """It keeps its best plan."""
        own, theirs = self.run.change.plan, other.run.change.plan
        longest = theirs.tours["size"].max()
        own.nodes[:, :longest], own.tours[:] = theirs.nodes[:, :longest], theirs.tours


@entry
def _work(run: Run, stretch: Stretch) -> None:
    change, settings = run.change, run.change.settings
    take_stock(change)  # since rounding piles up in its totals
    _save_if_best(run)
    cooling = settings.last_temperature / settings.first_temperature
    for step in range(stretch.iterations):
        temperature = settings.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        if run.reduces and change.totals.missing <= run.best_totals.missing:
            _close_a_route(change)
        _iterate(run, -run.scale * temperature * np.log(1 - uniform(change.stream)))
        _save_if_best(run)


@inner
def _iterate(run: Run, allowed: float) -> None:
    """The cost may rise by `allowed`."""
    change, totals = run.change, run.change.totals
    cost, missing, count = totals.cost, totals.missing, change.waiting_count
    for index in range(count):
        run.waited[index] = change.waiting[index]
    absent = _absent(run)
    most_cost = np.inf if missing else cost + allowed
    most_missing = missing + 2 * int(change.settings.more_missing) if run.reduces else missing
    is_kept = ruin(change) and recreate(change, most_cost, most_missing)
    if is_kept and totals.missing >= missing:
        is_kept = _absent(run) < absent if run.reduces and missing else totals.cost <= cost + allowed
    if is_kept:
        keep(change)
    else:
        take_back(change)
        totals.cost, totals.missing, change.waiting_count = cost, missing, count
        for index in range(count):
            change.waiting[index] = run.waited[index]
    for index in range(change.waiting_count):
        run.absences[change.waiting[index]] += 1


@inner
def _absent(run: Run) -> float:
    change, total = run.change, 0.0
    for index in range(change.waiting_count if run.reduces else 0):
        total += run.absences[change.waiting[index]] * change.model.jobs[change.waiting[index]].missing
    return total


@inner
def _close_a_route(change: Change) -> None:
    """One with few tasks, most likely. No robot that is then unused may be hired again."""
    chosen, fewest = -1, np.inf
    for robot, tour in enumerate(change.plan.tours):
        change.is_closed[robot] = tour.size == 2
        tasks = (tour.size - 2) * (1 + uniform(change.stream))
        if 0 < tasks < fewest:
            chosen = robot
            fewest = tasks
    if chosen >= 0:
        change.is_closed[chosen] = True
        remove(change, chosen, 1, change.plan.tours[chosen].size - 2, 0, 0)
        keep(change)


@inner
def _save_if_best(run: Run) -> None:
    totals, best = run.change.totals, run.best_totals
    if totals.missing < best.missing or (totals.missing == best.missing and totals.cost < best.cost * (1 - 1e-12)):
        best.cost, best.missing = totals.cost, totals.missing
        for robot in range(len(run.best.tours)):
            copy_tour(run.best, run.change.plan, robot)
