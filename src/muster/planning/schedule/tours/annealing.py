"""A chain of changes under simulated annealing.

A task may be left out for a while, at a price that rises for as long as it is. So the hard ones come to be
placed first, and the search can cross between plans that no chain of legal changes joins. To save a robot, a route is
closed, and its requests wait to get in elsewhere.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, inner, uniform
from muster.kernels.sets import IndexSet
from muster.kernels.structs import Struct
from muster.planning.chains import Stretch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.tours.inserting import Insertion
from muster.planning.schedule.tours.model import Model, Tours, copy_tour
from muster.planning.schedule.tours.ruin_recreate import (
    Change,
    Settings,
    Totals,
    keep,
    recompute_totals,
    recreate,
    remove,
    ruin,
    take_back,
)
from muster.planning.score import Score

ANY_NUMBER = 1 << 30
# Prices fall by this share now and then, which takes less time than a smaller fall in every iteration.
DECAY_STEP = 0.01


class Run(Struct):
    change: Change
    best: Tours
    best_totals: Totals
    waited: Array  # the requests that were left out before the change
    scale: float  # the unit of the temperature, which is a mean leg of the first plan
    reduces: bool  # whether the run lowers the number of robots


class Chain:
    def __init__(
        self, model: Model, first: Draft, settings: Settings, stream: Array, weight: float, reduces: bool = False
    ) -> None:
        """Starts from the plan `first`. `weight` is the weight of travel in the cost."""
        tasks, robots, plan = len(model.stops), len(model.vehicles), Tours.of(model, first)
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
            prices=np.zeros(tasks),
            stream=stream,
        )
        worst = Totals(np.inf, ANY_NUMBER)
        self.run = Run(change, Tours.of(model, first), worst, np.zeros(tasks, np.int64), 0.0, reduces)
        self.weight = weight
        self.advance(Stretch(0, 0, 0.0, 0.0))
        self.run.scale = plan.tours["length"].sum() / (plan.tours["size"] - 1)[plan.tours["size"] > 2].sum().clip(1)
        change.prices[:] = settings.first_price * self.run.scale * model.stops["missing"]

    def advance(self, stretch: Stretch) -> None:
        _work(self.run, stretch)

    def score(self) -> Score:
        return self._score(self.run.best_totals)

    def current_score(self) -> Score:
        return self._score(self.run.change.totals)

    def _score(self, totals: Totals) -> Score:
        return Score(totals.missing, self.weight * totals.cost, 0.0)

    def go_on_from(self, other: "Chain") -> None:
        """Takes over another chain's current plan. This chain keeps its own best plan."""
        own, theirs = self.run.change.plan, other.run.change.plan
        longest = theirs.tours["size"].max()
        own.nodes[:, :longest], own.tours[:] = theirs.nodes[:, :longest], theirs.tours


@entry
def _work(run: Run, stretch: Stretch) -> None:
    change, settings = run.change, run.change.settings
    recompute_totals(change)  # rounding piles up in them
    _save_if_best(run)
    cooling = settings.last_temperature / settings.first_temperature
    for step in range(stretch.iterations):
        temperature = settings.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        temperature = settings.last_temperature if run.reduces else temperature
        if run.reduces and change.totals.missing <= run.best_totals.missing:
            _close_a_route(change)
        _iterate(run, -run.scale * temperature * np.log(1 - uniform(change.stream)))
        _save_if_best(run)
        _renew_prices(run)


@inner
def _iterate(run: Run, allowed: float) -> None:
    """Ruins and recreates the plan once. The cost and the penalty together may rise by `allowed`."""
    change, totals = run.change, run.change.totals
    cost, missing, penalty, count = totals.cost, totals.missing, totals.penalty, change.waiting_count
    for index in range(count):
        run.waited[index] = change.waiting[index]
    if ruin(change) and recreate(change, cost + penalty + allowed):
        keep(change)
        return
    take_back(change)
    totals.cost, totals.missing, totals.penalty, change.waiting_count = cost, missing, penalty, count
    for index in range(count):
        change.waiting[index] = run.waited[index]


@inner
def _renew_prices(run: Run) -> None:
    """Raises the prices of the requests that are left out. If none is, all prices drift back to their first values."""
    change, settings = run.change, run.change.settings
    for index in range(change.waiting_count):
        rise = settings.price_rise * run.scale * change.model.stops[change.waiting[index]].missing
        change.prices[change.waiting[index]] += rise
        change.totals.penalty += rise
    if change.totals.missing == 0 and uniform(change.stream) < settings.price_decay / DECAY_STEP:
        for task, stop in enumerate(change.model.stops):
            change.prices[task] += DECAY_STEP * (settings.first_price * run.scale * stop.missing - change.prices[task])


@inner
def _close_a_route(change: Change) -> None:
    """Empties a route, most likely one with few tasks. No robot that is then unused may be hired again."""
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
