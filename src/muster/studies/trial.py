"""The evaluation that all the cells and baselines of a study go through."""

from collections.abc import Mapping, Sequence
from typing import Any

from muster.dispatch.method import DISPATCHING
from muster.evaluation.evaluate import Protocol, Testbed
from muster.evaluation.results import Evaluation
from muster.methods.options import AllOptions
from muster.methods.registry import MethodLike, Registry, are_days
from muster.problems.reading.loading import load_scenarios
from muster.runs.config import given_settings
from muster.training.presets import with_presets
from muster.training.worlds import require_world
from muster.worlds.source import Source


def play_trial(
    names: Sequence[MethodLike],
    trial: Mapping[str, Any],
    options: AllOptions,
    allow_code: bool = False,
    metric: str | None = None,
) -> Evaluation:
    """Evaluates the named methods on a trial.

    `trial` has the fields of a `Protocol`, the `world`, and either `scenarios` or a `family` with its `env`.
    """
    protocol = Protocol(**{name: trial[name] for name in Protocol.model_fields if name in trial})
    config = with_presets(given_settings(None, {name: trial.get(name) for name in ("world", "family", "env")}))
    loaded = require_world(load_scenarios(trial["scenarios"]), config.world) if trial.get("scenarios") else None
    source = Source(loaded or config.family_settings())
    registry = Registry(
        config.world,
        options,
        config.cadence(),
        allow_code=allow_code,
        plays_days=are_days(source.scenarios),
        has_a_lossy_radio=source.has_a_lossy_radio,
        dispatching=DISPATCHING,
    )
    return Testbed.of(config, loaded, protocol).evaluate(registry.methods(names), options, metric=metric)
