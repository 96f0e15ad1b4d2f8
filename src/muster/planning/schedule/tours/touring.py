"""Decides whether a problem is plain routing, and runs the stages of its search."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from muster.arithmetic import Array
from muster.planning.budget import Watch
from muster.planning.chains import Scale, Stage, parts_of, run_chains
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT
from muster.planning.schedule.tours.annealing import Chain
from muster.planning.schedule.tours.model import Model
from muster.planning.schedule.tours.ruin_recreate import Settings

MOST_TASKS = 1500  # an insertion looks at every route, so beyond this the search by routes is faster
EPOCHS = 16
PATIENCE = 6  # the number of epochs without saving a robot after which `fewest_robots` gives up


def suits(problem: Problem) -> bool:
    """Says whether to use this search, which is only for plain routing with pairs and without prizes.

    Without pairs the search by routes does as well, since it can swap the ends of routes. And only that search finds
    the tasks that pay together, though none of them pays alone.
    """
    instance, goods = problem.instance, problem.loads.goods
    if not problem.prizes.is_required.all():
        return False
    if not (problem.is_routing and len(problem.pairs.pickups) and TINY_TASK_COUNT < instance.task_count <= MOST_TASKS):
        return False
    is_paired = (goods["paired_on"] + goods["paired_off"]) > 0
    has_plain_pairs = not (is_paired & (goods["pickup"] + goods["delivery"] > 0)).any()
    has_chains = ((problem.pairs.pickups >= 0) & (problem.pairs.deliveries >= 0)).any()
    is_solo = (problem.skills.largest_teams() <= 1).all()
    return bool(goods.shape[1] <= 1 and has_plain_pairs and not has_chains and is_solo and not instance.has_short_cuts)


@dataclass(frozen=True)
class Touring:
    problem: Problem
    keys: Array
    watch: Watch
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def model(self) -> Model:
        return Model.of(self.problem)

    def fewest_robots(self, first: Draft, stage: Stage) -> Draft:
        """Lowers the number of robots, until that has long failed.

        A chain that falls behind takes the leader's plan.
        """
        chains = [self._chain(first, key, self.settings, reduces=True) for key in self.keys]
        best, stalled_epochs = first, 0
        for epoch in parts_of(stage, EPOCHS, self.watch):
            found = self._run(chains, epoch).run.best.draft()
            stalled_epochs = 0 if _used(found) < _used(best) else stalled_epochs + 1
            best = found
            if stalled_epochs >= PATIENCE or _used(best) <= 1:
                break
            for number, chain in enumerate(chains):
                if _used(chain.run.best.draft()) > _used(best):
                    chains[number] = self._chain(best, self.keys[number], self.settings, reduces=True)
        return best

    def anneal(self, first: Draft, stage: Stage, heat: float, keeps_the_fleet: bool) -> Draft:
        """Anneals from `first`. After each epoch, the worse half of the chains takes the plans of the better half."""
        hottest = max(heat * self.settings.first_temperature, self.settings.last_temperature)
        settings = self.settings.but(first_temperature=hottest)
        chains = [self._chain(first, key, settings) for key in self.keys]
        for chain in chains:
            change = chain.run.change
            change.is_closed[:] = change.plan.tours["size"] == 2 if keeps_the_fleet else False
        for epoch in parts_of(stage, EPOCHS, self.watch):
            leader = self._run(chains, epoch)
            ranked = sorted(chains, key=lambda chain: chain.run.change.totals.cost + chain.run.change.totals.penalty)
            for better, worse in zip(ranked[: len(chains) // 2], reversed(ranked)):
                worse.go_on_from(better)
        return leader.run.best.draft()

    def _chain(self, first: Draft, key: Array, settings: Settings, reduces: bool = False) -> Chain:
        return Chain(self.model, first, settings, key, self.problem.travel.weight, reduces)

    def _run(self, chains: list[Chain], epoch: Stage) -> Chain:
        problem = self.problem
        return run_chains(Scale(TINY_TASK_COUNT, problem.same_cost, problem.cost_of(0)), chains, epoch, self.watch)


def _used(draft: Draft) -> int:
    return int(np.count_nonzero([*map(len, draft.routes)]))
