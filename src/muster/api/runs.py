"""`train`, `league`, `export` and `curves`: run folders, and what comes of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from muster.api.aliases import (
        ConfigLike,
        NetworkLike,
        PathLike,
        PolicyLike,
        RunLike,
        Runs,
        WorldLike,
    )
    from muster.runs.folder import Run


def train(
    config: ConfigLike = None,
    *,
    world: WorldLike | None = None,
    policy: NetworkLike | None = None,
    minutes: float | None = None,
    updates: int | None = None,
    decisions: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    output: PathLike | None = None,
    resume: RunLike | None = None,
    allow_code: bool = False,
    force: bool = False,
    **settings: Any,
) -> Run:
    """Train a policy. Any config field may be set too, such as `env.robots`.

    Args:
        config: A YAML file of settings.
        world: The world to train in.
        policy: The network: a built-in one, or your own as file.py:Class. The default is hatt.
        minutes: The budget in time. The default is 3.
        updates: The budget in updates, which makes the run repeatable.
        decisions: The budget in decisions, which is as repeatable.
        seed: Seeds the scenarios, the weights and the sampling.
        threads: The default is every core.
        device: cpu or cuda.
        output: The run folder to create.
        resume: A run folder to carry on with. A new budget counts from the run's start, and lengthens it.
        allow_code: Let a checkpoint of your own network run the file that it names. Or name that again, as `policy`.
        force: Replace the run in the output folder.
    """
    from muster.training.request import Arguments
    from muster.training.train import run_plain

    settings |= {"world": world, "policy": policy, "minutes": minutes, "updates": updates, "decisions": decisions}
    settings |= {"seed": seed, "threads": threads, "device": device}
    return run_plain(Arguments(config, output, resume, force, allow_code, settings))


def league(
    config: ConfigLike = None,
    *,
    output: PathLike | None = None,
    resume: RunLike | None = None,
    allow_code: bool = False,
    force: bool = False,
    **settings: Any,
) -> Run:
    """Train a policy by self-play, against a pool of rival fleets. It takes all that `train` takes.

    The run's best checkpoint is the champion.
    """
    from muster.selfplay.league import run_league
    from muster.training.request import Arguments

    return run_league(Arguments(config, output, resume, force, allow_code, settings))


def export(
    method: PolicyLike,
    *,
    output: PathLike,
    world: str | None = None,
    policy: NetworkLike | None = None,
    allow_code: bool = False,
    force: bool = False,
) -> Path:
    """Write a policy's actor as ONNX, or the policy as a checkpoint without the trainer's state.

    Args:
        method: A run folder, a checkpoint file, or `pretrained`.
        output: An .onnx or .safetensors file.
        world: Whose `pretrained` policy. The default is delivery.
        policy: For a network of your own, its file.py:Class.
        allow_code: Let a checkpoint of your own network run the file that it names. Or name that again, as `policy`.
        force: Replace the output file.
    """
    from muster.interop.export import export_policy
    from muster.runs.folder import load_policy

    return export_policy(method, Path(output), world, partial(load_policy, policy=policy, allow_code=allow_code), force)


def curves(
    runs: Runs,
    *,
    output: PathLike,
    against: Literal["decisions", "seconds"] = "decisions",
    metric: str | None = None,
    force: bool = False,
) -> Path:
    """Write learning curves, as a figure or as a table.

    Args:
        runs: Run folders, or a study's folder.
        output: A .pdf, .svg, .png or .csv file.
        against: The horizontal axis.
        metric: Any name in `metrics.jsonl`. The default is the world's main metric on validation.
        force: Replace the output file.
    """
    from muster.studies.curves import save_curves

    folders = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    return save_curves([Path(folder) for folder in folders], Path(output), against, metric, force)
