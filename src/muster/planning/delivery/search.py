"""`search` for deliveries: chains that lower the makespan, and then the travel at that makespan."""

import math
from collections.abc import Sequence

import numpy as np

from muster.kernels.streams import mix
from muster.planning.budget import Watch
from muster.planning.chains import Scale, run_chains, stage_until
from muster.planning.delivery.agenda import Agenda
from muster.planning.delivery.annealing import Chain
from muster.planning.delivery.first import first_agenda
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.tuning import Tuning

TRAVEL_SHARE = 0.06  # the share of the budget for lowering the travel
TRAVEL_HEAT = 0.3  # the factor on the temperatures while the travel is lowered
GRACE_SECONDS = 2.0  # the time beyond the budget that a first plan may take
# A list with fewer iterations than this for each meeting is not heated fully, since it would have no time to recover.
ITERATIONS_TO_RECOVER = 5000
ITERATIONS_IN_A_SECOND = 2e6  # a rough rate, to be divided by the number of meetings


class DeliverySearch:
    def __init__(self, problem: Problem, watch: Watch, seed: int, tuning: Tuning) -> None:
        self.problem, self.watch, self.tuning, self.seconds = problem, watch, tuning, watch.budget.seconds
        self.keys = mix(np.array([seed], np.uint64), np.arange(watch.budget.chain_count))[:, None]

    def run(self, known: Sequence[list[list[int]]], slack: float = 0.0) -> Agenda:
        """Returns the best list found, starting from the best of the `known` lists and a greedy one.

        The makespan may rise by the share `slack` if that saves travel.
        """
        firsts = [first_agenda(self.problem, rows, self._is_in_a_hurry) for rows in (*known, [])]
        first = min(firsts, key=lambda each: Chain.of(self.problem, each, self.tuning, 0, self.keys[0]).score())
        fastest = self._anneal(first, 1 - TRAVEL_SHARE, heat=1.0, allowed=0)
        return self._anneal(fastest.best, 1, TRAVEL_HEAT, math.floor((1 + slack) * fastest.score().cost + 1e-9)).best

    def _anneal(self, first: Agenda, share: float, heat: float, allowed: float) -> Chain:
        stage, meetings = stage_until(self.watch, share, self.seconds), max(int(first.length[0]), 1)
        iterations = max(min(stage.iterations, stage.seconds * ITERATIONS_IN_A_SECOND / meetings), 1)
        recovery = min(iterations / meetings / ITERATIONS_TO_RECOVER, 1) ** 0.5
        tuning = self.tuning._replace(
            first_temperature=heat * recovery * self.tuning.first_temperature,
            last_temperature=heat * min(recovery * self.tuning.first_temperature / 3, self.tuning.last_temperature),
        )
        chains = [Chain.of(self.problem, first, tuning, allowed, key) for key in self.keys]
        return run_chains(Scale(meetings), chains, stage, self.watch)

    def _is_in_a_hurry(self) -> bool:
        is_late = self.watch.budget.iterations is None and self.watch.seconds > self.seconds + GRACE_SECONDS
        return self.watch.should_stop() or is_late
