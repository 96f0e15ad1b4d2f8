"""Line plots, laid out for an SVG."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from muster.evaluation.unfinished_work import Episodes
from muster.methods.method import Curve
from muster.report.pages import PALETTE

LEFT, RIGHT, TOP, BOTTOM = 60, 780, 10, 340
DASHES = ("none", "7 4", "2 3")


class Plot(NamedTuple):
    title: str
    caption: str
    curves: Mapping[str, Sequence[Curve]]  # for each label, a curve for each seed
    is_logarithmic: bool = False  # whether the horizontal axis is logarithmic


def learning_curves(curves: Mapping[str, Sequence[Curve]], metric: str) -> Plot:
    return Plot("Learning curves", f"Validation {metric} by seconds of training. Faint lines are single seeds.", curves)


def against_bytes(methods: Mapping[str, Episodes]) -> Plot:
    """Returns a plot of the makespan against the bytes sent. Without a radio, it has no curves."""
    points = {
        label: [[(max(episodes["bytes"].mean(), 1), episodes["makespan"].mean())]]
        for label, episodes in methods.items()
        if "bytes" in episodes
    }
    caption = "Mean makespan by the mean bytes sent in an episode, on a logarithmic scale. The lower left is best."
    return Plot("Makespan against bytes", caption, points, is_logarithmic=True)


def _powers_of_ten(low: float, high: float) -> list[float]:
    return (10 ** np.arange(np.floor(np.log10(low)), np.floor(np.log10(high)) + 2)).tolist()


def _ticks(low: float, high: float) -> list[float]:
    """Returns round, evenly spaced values that enclose a range."""
    rough = (high - low or abs(high) or 1) / 6
    step = min(size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough)
    return (np.arange(np.floor(low / step), np.floor(high / step) + 2) * step).tolist()


def chart(plot: Plot) -> dict[str, Any]:
    """Lays out a plot for the template. Each label gets a faint line for each seed, and a strong one for their mean."""
    curves, scale = plot.curves, np.log10 if plot.is_logarithmic else np.asarray
    places, values = np.concatenate([curve for own in curves.values() for curve in own]).T
    xs = _powers_of_ten(places.min(), places.max()) if plot.is_logarithmic else _ticks(0, places.max())
    ys = _ticks(values.min(), values.max())
    across, up = np.linspace(LEFT, RIGHT, len(xs)), np.linspace(BOTTOM, TOP, len(ys))

    def points(curve: Any) -> str:
        placed = ((np.interp(scale(x), scale(xs), across), np.interp(y, ys, up)) for x, y in curve)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in placed)

    lines = []
    for number, (label, own) in enumerate(curves.items()):
        times = np.transpose(own[0])[0]
        mean = np.mean([np.interp(times, *np.transpose(curve)) for curve in own], 0)
        style = {"colour": PALETTE[number % len(PALETTE)], "dashes": DASHES[number // len(PALETTE) % len(DASHES)]}
        lines.append({"label": label, "mean": points([*zip(times, mean)]), "seeds": [*map(points, own)]} | style)
    frame = {"left": LEFT, "right": RIGHT, "bottom": BOTTOM}
    return {"lines": lines, "across": [*zip(xs, across)], "up": [*zip(ys, up)]} | frame
