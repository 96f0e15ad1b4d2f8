"""`train`, `league`, `export` and `curves`: the commands that write or read run folders."""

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
        world: The world to train in: `delivery`, `schedule`, `grid`, or your own as `file.py:Class`.
        policy: The network to train: a built-in name, or your own as `file.py:Class`. The default is `hatt`.
        minutes: The budget in minutes. Without any budget, a run trains for 3 minutes.
        updates: The budget in updates, which makes the run repeatable.
        decisions: The budget in decisions, which also makes the run repeatable.
        seed: The seed of the scenarios, the initial weights and the sampling.
        threads: The number of threads. The default is one for each core.
        device: The device to train on: `cpu` or `cuda`.
        output: The run folder to create.
        resume: A run folder to continue. A new budget counts from the run's start, so a larger one lengthens the run.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names. You can instead name
            that file again, as `policy`.
        force: Whether to replace the run in the output folder.
        settings: Any other config fields, such as `env={"robots": 8}`.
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
    """Train a policy by self-play, against a pool of rival fleets.

    It takes all the arguments that `train` takes. The run's best checkpoint is the league's champion.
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
        method: The policy to export: a run folder, a checkpoint file, or `pretrained`.
        output: The .onnx or .safetensors file to write.
        world: The world whose `pretrained` policy to export. The default is `delivery`.
        policy: The `file.py:Class` of the network, if it is your own.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names. You can instead name
            that file again, as `policy`.
        force: Whether to replace the output file if it exists.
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
        runs: The run folders to plot, or a study's folder.
        output: The file to write: .pdf, .svg or .png for a figure, and .csv for the numbers.
        against: The quantity on the horizontal axis.
        metric: The quantity to plot, by its name in `metrics.jsonl`. The default is the world's main metric on
            validation.
        force: Whether to replace the output file if it exists.
    """
    from muster.studies.curves import save_curves

    folders = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    return save_curves([Path(folder) for folder in folders], Path(output), against, metric, force)
