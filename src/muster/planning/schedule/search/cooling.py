"""Lowers the temperature once on several chains, which share what they have found between epochs."""

from collections.abc import Iterator

import numpy as np

from muster.arithmetic import Array
from muster.planning.budget import Watch
from muster.planning.chains import Scale, Stage, parts_of, run_chains
from muster.planning.schedule import traits
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.search.annealing import REDUCE
from muster.planning.schedule.search.chain import Chain, Steering
from muster.planning.schedule.search.loading import score_of
from muster.planning.schedule.search.neighbours import Neighbours
from muster.planning.schedule.search.regions import Split, count_regions

MOST_EPOCHS = 16
PATIENCE = 7  # the number of epochs without saving a robot after which `fewest_robots` gives up
# An epoch has at least so many seconds or iterations for each task, since starting one takes time.
EPOCH_SECONDS, EPOCH_ITERATIONS = 2e-4, 5
LOCAL_WORK = 80  # an iteration that looks only near its tasks takes as long as one on a plan of this many


class Cooling:
    def __init__(self, problem: Problem, keys: Array, watch: Watch, by_window: float) -> None:
        self.keys, self.watch = keys.copy(), watch
        self.neighbours = [Neighbours.of(problem.instance, by_window) for _ in keys]
        self.random = np.random.default_rng(int(keys[0, 0]))

    def run(self, problem: Problem, first: Routes, steering: Steering, stage: Stage) -> Routes:
        """Anneals from `first`, and returns the best plan that any chain has met."""
        regions = count_regions(problem, len(self.keys))
        epochs = self._epochs(problem, stage)
        if regions > 1:
            return self._by_region(problem, first, steering, epochs, regions)
        return self._as_a_whole(problem, first, steering, epochs)

    def fewest_robots(self, problem: Problem, first: Routes, steering: Steering, stage: Stage) -> Routes:
        """Lowers the number of robots, until that has long failed.

        A chain that falls behind takes the leader's plan.
        """

        def chain_from(routes: Routes, number: int) -> Chain:
            chain = Chain(problem, routes, steering, self.keys[number], scale, self.neighbours[number])
            chain.mode = REDUCE
            return chain

        scale, best, stalled_epochs = steering.scale(problem, first), first, 0
        chains = [chain_from(first, number) for number in range(len(self.keys))]
        for epoch in parts_of(stage, MOST_EPOCHS, self.watch):
            leader = self._run(problem, chains, steering, epoch)
            robots_used = leader.run.best_tally.routes
            stalled_epochs = 0 if robots_used < np.count_nonzero(best.robots["tasks"]) else stalled_epochs + 1
            best = leader.run.best.copy()
            if stalled_epochs >= PATIENCE or robots_used <= traits.fewest_robots(problem, best):
                break
            for number, chain in enumerate(chains):
                chains[number] = chain_from(best, number) if chain.run.best_tally.routes > robots_used else chain
        return best

    def _epochs(self, problem: Problem, stage: Stage) -> Iterator[Stage]:
        tasks = problem.instance.task_count
        room = min(stage.seconds / EPOCH_SECONDS, stage.iterations / EPOCH_ITERATIONS) / (tasks + 100)
        return parts_of(stage, int(np.clip(room, 1, MOST_EPOCHS if len(self.keys) > 1 else 1)), self.watch)

    def _as_a_whole(self, problem: Problem, first: Routes, steering: Steering, epochs: Iterator[Stage]) -> Routes:
        """Anneals the whole plan. After each epoch, the worse half of the chains takes the plans of the better half."""
        scale = steering.scale(problem, first)
        chains = [Chain(problem, first, steering, key, scale, near) for key, near in zip(self.keys, self.neighbours)]
        for epoch in epochs:
            leader = self._run(problem, chains, steering, epoch)
            ranked = sorted(chains, key=Chain.current_score)
            for better, worse in zip(ranked[: len(chains) // 2], reversed(ranked)):
                worse.go_on_from(better.run.current)
        return leader.run.best

    def _by_region(
        self, problem: Problem, first: Routes, steering: Steering, epochs: Iterator[Stage], regions: int
    ) -> Routes:
        """Splits the plan anew for each epoch, anneals its regions side by side, and joins the results."""
        scale = steering.scale(problem, first)
        best = current = first
        for epoch in epochs:
            split = Split(problem, current, regions, self.random)
            if split.is_sound:
                chains = [
                    Chain(split.problem, split.first, steering, key, scale, near, split.region(number % regions))
                    for number, (key, near) in enumerate(zip(self.keys, self.neighbours))
                ]
                self._run(problem, chains, steering, epoch)
                rivals = [chains[number::regions] for number in range(regions)]
                current = split.joined([min(each, key=Chain.current_score).run.current for each in rivals])
                found = split.joined([min(each, key=Chain.score).run.best for each in rivals])
            else:
                current = found = self._as_a_whole(problem, current, steering, iter([epoch]))
            if score_of(problem, found).beats(score_of(problem, best), problem.same_cost):
                best = found
        return best

    def _run(self, problem: Problem, chains: list[Chain], steering: Steering, epoch: Stage) -> Chain:
        """Runs the chains for one epoch, and returns the one with the best plan."""
        tasks = problem.instance.task_count
        size = tasks if tasks <= steering.tuning.few_tasks else min(tasks, LOCAL_WORK)
        return run_chains(Scale(size, problem.same_cost, problem.cost_of(0)), chains, epoch, self.watch)
