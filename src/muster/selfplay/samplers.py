"""Decides how often a learner meets each opponent, and when it earns a snapshot, as OpenRL's strategies do."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muster.files.errors import InputError
from muster.files.schema import checked
from muster.runs.league import SamplerConfig, SamplerName

Weights = NDArray[np.float64]

WIN, TIE, LOSS = 1.0, 0.5, 0.0  # the learner's score in a game
NEWEST_SHARE, RATIO, NEWEST_OF_QUALITY = 0.8, 1.5, 3
WINDOW_SLACK = 10  # the number of games by which a window may be short of full when the learner is tested


def _favouring(weights: Weights, favoured: int | slice, share: float) -> Weights:
    """Rescales the weights so that the `favoured` get `share` in all, and the others the rest."""
    chosen = np.zeros(len(weights), bool)
    chosen[favoured] = True
    if chosen.all():
        return weights
    return weights * np.where(chosen, share / weights[chosen].sum(), (1 - share) / weights[~chosen].sum())


def _softmax(values: Weights) -> Weights:
    odds = np.exp(values - values.max(initial=-np.inf))
    return odds / odds.sum()


class Pool:
    """Keeps the results of self-play, and says how often to meet each opponent and when to take a snapshot.

    Opponents are known by index: the fixed ones come first, and then the snapshots, oldest first.

    >>> pool = Pool("naive", fixed=1, snapshots=2)
    >>> pool.probabilities().round(2).tolist()
    [0.1, 0.1, 0.8]

    Args:
        sampler: The way in which opponents are weighted, as in a config's `league.sampler`.
        fixed: The number of fixed opponents.
        snapshots: The number of snapshots at the start.
        episodes: The number of episodes that are played side by side, which sets the step size of `quality`.
        settings: Other settings of a config's `league`, such as `window` or `min_win_rate`.
    """

    def __init__(
        self, sampler: SamplerName = "staged", *, fixed: int = 0, snapshots: int = 1, episodes: int = 1, **settings: Any
    ) -> None:
        self.config = checked(SamplerConfig, sampler=sampler, **settings)
        if min(fixed, snapshots) < 0 or min(fixed + snapshots, episodes) < 1:
            raise InputError(f"found {fixed} fixed opponents, {snapshots} snapshots and {episodes} episodes; too few")
        if (self.config.anchor or 0) >= fixed + snapshots:
            raise InputError(f"anchor: found {self.config.anchor}; the pool starts with {fixed + snapshots} opponents")
        self.fixed, self.episodes, self.stage = fixed, episodes, 1
        self.results: list[deque[float]] = []
        self.qualities: list[float] = []  # the quality of each opponent but the newest three
        self.recent: deque[float] = deque(maxlen=self.config.recent_window)
        for _ in range(fixed + snapshots):
            self.add_snapshot()

    def __len__(self) -> int:
        """Returns the number of opponents."""
        return len(self.results)

    def add_snapshot(self) -> None:
        """Adds an opponent at the end of the pool, with no results yet."""
        self.results.append(deque(maxlen=self.config.window))
        if len(self) > NEWEST_OF_QUALITY:
            self.qualities.append(max(self.qualities, default=1.0))

    def in_play(self) -> list[int]:
        """Returns the opponents that can be drawn: the fixed ones, and the newest `max_snapshots` snapshots."""
        oldest = max(self.fixed, len(self) - (self.config.max_snapshots or len(self)))
        return [*range(self.fixed), *range(oldest, len(self))]

    def probabilities(self) -> Weights:
        """Returns the chance of drawing each opponent for the next game."""
        playing, chances = self.in_play(), np.zeros(len(self))
        chances[playing] = SAMPLERS[self.config.sampler](self, playing)
        return chances / chances.sum()

    def rates(self, opponents: Iterable[int]) -> Weights:
        """Returns each opponent's win rate against the learner, which is pulled toward 1/2 while it has few games."""
        results = (self.results[opponent] for opponent in opponents)
        return np.array([(len(own) - sum(own) + 0.5) / (len(own) + 1) for own in results])

    def record(self, opponent: int, score: float) -> None:
        """Records a game against an opponent. The learner's `score` is 1 for a win, 0.5 for a tie and 0 for a loss."""
        if score not in (WIN, TIE, LOSS) or not 0 <= opponent < len(self):
            raise InputError(
                f"found score {score} against {opponent}; expected 1, 0.5 or 0 against 0 to {len(self) - 1}"
            )
        self.results[opponent].append(float(score))
        if self.stage == 2 and opponent != self.config.anchor:
            self.recent.append(float(score))
        if self.config.sampler == "quality" and score == WIN and opponent in (older := self._older()):
            share = _softmax(np.take(self.qualities, older))[older.index(opponent)]
            self.qualities[opponent] -= 1 / (self.episodes * len(older) * max(float(share), 1e-9))

    def _older(self) -> list[int]:
        return self.in_play()[:-NEWEST_OF_QUALITY]

    def promote(self, update: int) -> bool:
        """Adds a snapshot if the learner has earned one after this update, and returns whether it has."""
        config = self.config
        if config.sampler in ("naive", "ratio", "quality"):
            earned = update % config.interval == 0
        elif self.stage == 2:
            earned = self._passes(self.recent, config.recent_window)
        else:
            earned = self._passes(self.results[-1], config.window)
            if earned and config.sampler != "latest" and len(self) - self.fixed > 1:
                earned, self.stage = False, 2
                self.recent.clear()
        if earned:
            self.stage = 1
            self.recent.clear()
            self.add_snapshot()
        return earned

    def _passes(self, results: deque[float], window: int) -> bool:
        enough = len(results) >= max(window - WINDOW_SLACK, 1)
        return enough and results.count(WIN) >= self.config.min_win_rate * (len(results) + 1)

    def state(self) -> dict[str, Any]:
        """Returns the stage and all results as JSON data, for `restore`."""
        results = [list(own) for own in self.results]
        return {"stage": self.stage, "results": results, "qualities": list(self.qualities), "recent": list(self.recent)}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continues from what `state` has returned."""
        self.stage, self.qualities = state["stage"], list(state["qualities"])
        self.results = [deque(own, self.config.window) for own in state["results"]]
        self.recent = deque(state["recent"], self.config.recent_window)


def _ratio(pool: Pool, playing: list[int]) -> Weights:
    return _favouring(RATIO ** np.arange(1.0 - len(playing), 1), -1, NEWEST_SHARE)


def _quality(pool: Pool, playing: list[int]) -> Weights:
    older = _softmax(np.take(pool.qualities, playing[:-NEWEST_OF_QUALITY]))
    weights = np.concatenate([older, np.ones(len(playing) - len(older))])
    return _favouring(weights, slice(-NEWEST_OF_QUALITY, None), NEWEST_SHARE)


def _staged(pool: Pool, playing: list[int]) -> Weights:
    weights, config = pool.rates(playing) ** 2, pool.config
    if pool.stage == 1:
        return _favouring(weights, -1, config.latest_weight)
    if config.anchor is not None and config.anchor in playing:
        return _favouring(weights, playing.index(config.anchor), config.anchor_weight)
    return weights


SAMPLERS: Mapping[str, Callable[[Pool, list[int]], Weights]] = {
    "latest": lambda pool, playing: _favouring(np.ones(len(playing)), -1, 1.0),
    "naive": lambda pool, playing: _favouring(np.ones(len(playing)), -1, NEWEST_SHARE),
    "ratio": _ratio,
    "quality": _quality,
    "win_rate": lambda pool, playing: pool.rates(playing),
    "variance": lambda pool, playing: pool.rates(playing) * (1 - pool.rates(playing)),
    "staged": _staged,
}
