"""How long a planner may work, and who may stop it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

# With a budget in iterations, the number of chains must not follow the machine.
REPEATABLE_CHAINS = 4


@dataclass(frozen=True)
class Progress:
    """How far a planner has got."""

    seconds: float
    iterations: int  # of each chain
    best_cost: float  # infinite until there is a plan


Stop = Callable[[Progress], bool | None]


@dataclass(frozen=True)
class Budget:
    """`iterations` counts for each chain, and makes a run repeatable. Without it, `seconds` holds."""

    seconds: float
    iterations: int | None = None
    threads: int = 1
    chains: int | None = None
    stop: Stop | None = None  # may end the work sooner, by returning True

    @property
    def chain_count(self) -> int:
        return self.chains or (self.threads if self.iterations is None else REPEATABLE_CHAINS)


class Watch:
    """Keeps the time of one run, and asks its `stop`. Only the thread that called the planner uses it."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.began = budget, time.perf_counter()
        self.iterations, self.best_cost, self.stopped = 0, math.inf, False

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def should_stop(self) -> bool:
        if not self.stopped and self.budget.stop:
            self.stopped = bool(self.budget.stop(Progress(self.seconds, self.iterations, self.best_cost)))
        return self.stopped
