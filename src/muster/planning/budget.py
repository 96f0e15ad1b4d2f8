"""How long a planner may work, and who may stop it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from muster.kernels.clock import working_time

# With a budget in iterations, the number of chains must not depend on the machine.
REPEATABLE_CHAINS = 4
# The seconds past the budget after which a first plan is finished in a hurry, and after which it is cut off.
HURRY_AFTER, GIVE_UP_AFTER = 0.25, 1.0
SECONDS_FOR_A_TASK = 3e-4  # the time added to `GIVE_UP_AFTER` for each task
SECONDS_BETWEEN_LOOKS = 0.02  # the interval at which the `stop` callback is polled


@dataclass(frozen=True)
class Progress:
    """How far a planner has got."""

    seconds: float
    iterations: int  # the iterations that each chain has made
    best_cost: float  # infinite until there is a plan


Stop = Callable[[Progress], bool | None]


@dataclass(frozen=True)
class Budget:
    """The limits of a run.

    If `iterations` is set, each chain makes that many and the run is repeatable. Otherwise the limit is `seconds`.
    """

    seconds: float
    iterations: int | None = None
    threads: int = 1
    chains: int | None = None
    stop: Stop | None = None  # a callback that ends the run early by returning True
    least_seconds: float = 0.0  # the search time that is guaranteed, however long setting up has taken
    began: float | None = None  # the `working_time` at which setting up began, if that counts against the budget

    @property
    def chain_count(self) -> int:
        return self.chains or (self.threads if self.iterations is None else REPEATABLE_CHAINS)


class Watch:
    """Keeps the time of one run, and polls its `stop` callback. Only the thread that called the planner uses it."""

    def __init__(self, budget: Budget) -> None:
        self.gives_up_after = GIVE_UP_AFTER
        self.budget, self.began = budget, budget.began or working_time()
        self.iterations, self.best_cost, self.stopped = 0, math.inf, False
        self._stopped_at, self._asks_again_at = math.inf, 0.0

    @property
    def seconds(self) -> float:
        return working_time() - self.began

    def allow_for(self, tasks: int) -> Self:
        """Puts off the cut-off in proportion to the number of tasks.

        Reading and checking a large plan takes longer than making its first plan in a hurry, so that is not cut off.
        """
        self.gives_up_after = GIVE_UP_AFTER + SECONDS_FOR_A_TASK * tasks
        return self

    def should_stop(self) -> bool:
        if not self.stopped and self.budget.stop:
            self.stopped = bool(self.budget.stop(Progress(self.seconds, self.iterations, self.best_cost)))
        return self.stopped

    def is_in_a_hurry(self) -> bool:
        return self._has_been_stopped() or self._is_beyond_the_budget(HURRY_AFTER)

    def is_out_of_time(self, grace: float = 0.0) -> bool:
        """Whether even the short extra time is over that finishing work gets after the budget, or after a stop."""
        if self._has_been_stopped():
            self._stopped_at = min(self._stopped_at, self.seconds)
        return self.seconds > self._stopped_at + HURRY_AFTER or self._is_beyond_the_budget(self.gives_up_after + grace)

    def _has_been_stopped(self) -> bool:
        """Works like `should_stop`, but calls the callback only now and then, so that a tight loop may ask."""
        if self.seconds >= self._asks_again_at:
            self._asks_again_at = self.seconds + SECONDS_BETWEEN_LOOKS
            self.should_stop()
        return self.stopped

    def _is_beyond_the_budget(self, grace: float) -> bool:
        return self.budget.iterations is None and self.seconds > self.budget.seconds + grace
