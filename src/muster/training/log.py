"""The figures that an update reports for `metrics.jsonl`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from muster.arithmetic import Array


class Log:
    """Figures of one update, each averaged over the times that it was noted."""

    def __init__(self) -> None:
        self.figures: dict[str, list[float]] = defaultdict(list)
        self.steps = 0.0  # the time steps of the environment, summed over the episodes played

    def note(self, **figures: Any) -> None:
        for name, value in figures.items():
            self.figures[name].append(value.item() if isinstance(value, Tensor) else float(value))

    def note_episodes(self, metrics: Mapping[str, Array]) -> None:
        for name, values in metrics.items():
            self.figures[f"train_{name}"].extend(values.tolist())

    def means(self) -> dict[str, float]:
        return {name: float(np.mean(values)) for name, values in self.figures.items() if values}
