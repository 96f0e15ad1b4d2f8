"""Runs annealing chains side by side, for one stage of a search."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from muster.planning.budget import SECONDS_BETWEEN_LOOKS, Watch
from muster.planning.score import Score

# Compiled code cannot be interrupted, so it is called for stretches of about this many seconds.
STRETCH_SECONDS = 0.004
# In a repeatable run, a stretch has this many iterations divided by the size of the problem.
STRETCH_WORK = 20_000
FEWEST_TEMPERATURES = 100  # the least number of stretches that a stage limited by time aims for


class Stretch(NamedTuple):
    """A batch of iterations that a chain makes in one call of compiled code."""

    iterations: int
    done: int  # the iterations of the stage before this stretch
    cooled: float  # the share of the way from the first temperature to the last
    cooling: float  # what each iteration adds to `cooled`


class Chain(Protocol):
    def advance(self, stretch: Stretch) -> None: ...

    def score(self) -> Score:
        """Returns the score of the chain's best plan so far."""


Run = TypeVar("Run", bound=Chain)


class Scale(NamedTuple):
    """What has to be known of a problem to run its chains."""

    size: int  # a number that is roughly proportional to the time of one iteration
    same_cost: float = 0.0  # the difference below which two costs tie
    offset: float = 0.0  # what to add to a chain's cost to get the checker's


@dataclass(frozen=True)
class Stage:
    """One part of a search, which ends at the first limit that it reaches. With infinite `seconds` it is repeatable."""

    seconds: float
    iterations: float
    low_enough: float = -math.inf  # a cost that cannot be beaten
    cooled: tuple[float, float] = (0.0, 1.0)  # the part of the way from the first temperature to the last

    @property
    def is_empty(self) -> bool:
        return min(self.seconds, self.iterations) <= 0

    def is_shorter_than(self, seconds: float, iterations: float, times: int) -> bool:
        return self.seconds < times * seconds or self.iterations < times * iterations


def stage_until(watch: Watch, share: float, seconds: float) -> Stage:
    """Returns a stage that lasts until `share` of the budget is spent, so one stage's savings go to the next."""
    if watch.stopped:
        return Stage(math.inf, 0)
    if (iterations := watch.budget.iterations) is None:
        return Stage(share * seconds - watch.seconds, math.inf)
    return Stage(math.inf, round(share * iterations) - watch.iterations)


def parts_of(stage: Stage, count: int, watch: Watch) -> Iterator[Stage]:
    """Splits a stage into `count` parts. Each is made when the one before has ended, from the budget that is left."""
    ends_at, ends_after = watch.seconds + stage.seconds, watch.iterations + stage.iterations
    for number in range(count):
        seconds = (ends_at - watch.seconds) / (count - number)
        iterations = (ends_after - watch.iterations) / (count - number)
        iterations = math.ceil(iterations) if iterations < math.inf else iterations
        yield Stage(seconds, iterations, stage.low_enough, (number / count, (number + 1) / count))
        if watch.stopped:
            return


def run_chains(scale: Scale, chains: Sequence[Run], stage: Stage, watch: Watch) -> Run:
    """Runs the chains for a stage, and returns the one with the best plan. No thread outlives the call."""
    threads, halt, before = min(watch.budget.threads, len(chains)), threading.Event(), watch.iterations
    workers = [_Worker(scale.size, chains[number::threads], stage, halt) for number in range(threads)]

    def leader() -> Run:
        best = chains[0]
        for chain in chains[1:]:
            best = chain if chain.score().beats(best.score(), scale.same_cost) else best
        return best

    def should_stop() -> bool:
        watch.iterations = before + max(worker.done for worker in workers)
        watch.best_cost = leader().score().cost + scale.offset
        return watch.should_stop()

    if not should_stop():
        with ThreadPoolExecutor(threads) as pool:
            try:
                running = [pool.submit(worker.run) for worker in workers]
                while wait(running, SECONDS_BETWEEN_LOOKS).not_done and not should_stop():
                    pass
            finally:
                halt.set()
        for each in running:
            each.result()
        should_stop()
    return leader()


class _Worker:
    """The work of one thread, which advances some of the chains in turn."""

    def __init__(self, size: int, chains: Sequence[Chain], stage: Stage, halt: threading.Event) -> None:
        self.chains, self.stage, self.halt, self.done = chains, stage, halt, 0
        self.is_repeatable = stage.seconds == math.inf
        self.size = max(1, STRETCH_WORK // size) if self.is_repeatable else 1

    def run(self) -> None:
        stage, began = self.stage, time.perf_counter()
        while not self.halt.is_set() and self.done < stage.iterations:
            now, unsolved = time.perf_counter(), [chain for chain in self.chains if not self._is_solved(chain)]
            if now - began >= stage.seconds or not unsolved:
                break
            stretch = self._next_stretch(now - began)
            for chain in unsolved:
                chain.advance(stretch)
            self.done += stretch.iterations
            if not self.is_repeatable:
                is_short = time.perf_counter() - now < min(STRETCH_SECONDS, stage.seconds / FEWEST_TEMPERATURES)
                self.size = self.size + 1 + self.size // 2 if is_short else max(1, self.size * 3 // 4)

    def _next_stretch(self, seconds: float) -> Stretch:
        stage = self.stage
        first, last = stage.cooled
        gone = max(seconds / stage.seconds, self.done / stage.iterations)
        iterations = int(min(self.size, stage.iterations - self.done))
        return Stretch(iterations, self.done, first + gone * (last - first), (last - first) / stage.iterations)

    def _is_solved(self, chain: Chain) -> bool:
        score = chain.score()
        solved = not score.missing and score.cost <= self.stage.low_enough
        if solved and not self.is_repeatable:
            self.halt.set()
        return solved
