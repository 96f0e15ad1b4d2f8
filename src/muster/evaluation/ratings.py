"""Bradley-Terry ratings of a round robin."""

from dataclasses import dataclass

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.statistics import QUANTILE

POINTS = 400 / np.log(10)  # Elo's scale: 400 points are odds of 10 to 1
RESAMPLES, NEWTON_STEPS = 1000, 30


@dataclass(frozen=True)
class Rating:
    method: str
    rating: float
    ci: tuple[float, float]


def bradley_terry(wins: Array) -> Array:
    """Returns the maximum-likelihood log-strengths, with mean 0, where `wins[..., i, j]` counts the wins of i over j.

    A tie is half a win for each. Each pair gets one made-up tie, which keeps an unbeaten method's rating finite.
    """
    identity = np.eye(wins.shape[-1])
    wins = (wins + 0.5) * (1 - identity)
    games, strengths = wins + wins.mT, np.zeros(wins.shape[:-1])
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(strengths[..., None, :] - strengths[..., None]))
        weight = games * chance * (1 - chance)
        curvature = identity * weight.sum(-1, keepdims=True) - weight + 1  # Adding 1 keeps the mean at 0.
        step = np.linalg.solve(curvature, (wins - games * chance).sum(-1, keepdims=True))[..., 0]
        strengths += step / np.maximum(np.abs(step).max(-1, keepdims=True), 1)
    return strengths


def rate(labels: list[str], scores: Array) -> list[Rating]:
    """Rates the methods from the scores [method, opponent, side, scenario]. The intervals resample whole scenarios."""
    wins, count = scores.sum(2), scores.shape[-1]
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    lows, highs = POINTS * np.quantile(bradley_terry(np.tensordot(weights, wins, (1, 2))), [1 - QUANTILE, QUANTILE], 0)
    ratings = POINTS * bradley_terry(wins.sum(2))
    return [Rating(*entry) for entry in zip(labels, ratings.tolist(), zip(lows.tolist(), highs.tolist()))]
