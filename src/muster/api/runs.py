"""`train`, `league` and `export`: run folders, and what comes of them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from muster.api.aliases import (
        ConfigLike,
        PathLike,
        PolicyLike,
        RunLike,
        WorldLike,
    )
    from muster.runs.folder import Run


def train(
    config: ConfigLike = None,
    *,
    world: WorldLike | None = None,
    policy: str | None = None,
    minutes: float | None = None,
    updates: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    output: PathLike | None = None,
    resume: RunLike | None = None,
    force: bool = False,
    **settings: Any,
) -> Run:
    """Train a policy. Any config field may be set too, such as `env.robots`.

    Args:
        config: A YAML file of settings.
        world: The world to train in.
        policy: The network. The default is hatt.
        minutes: The budget in time. The default is 3.
        updates: The budget in updates, which makes the run repeatable.
        seed: Seeds the scenarios, the weights and the sampling.
        threads: The default is every core.
        device: cpu or cuda.
        output: The run folder to create.
        resume: A run folder to carry on with.
        force: Replace the run in the output folder.
    """
    from muster.training.train import Arguments, run_plain

    settings |= {"world": world, "policy": policy, "minutes": minutes, "updates": updates, "seed": seed}
    return run_plain(Arguments(config, output, resume, force, settings | {"threads": threads, "device": device}))


def league(
    config: ConfigLike = None,
    *,
    output: PathLike | None = None,
    resume: RunLike | None = None,
    force: bool = False,
    **settings: Any,
) -> Run:
    """Train a policy by self-play, against a pool of rival fleets. It takes all that `train` takes.

    The run's best checkpoint is the champion.
    """
    from muster.selfplay.league import run_league
    from muster.training.train import Arguments

    return run_league(Arguments(config, output, resume, force, settings))


def export(method: PolicyLike, *, output: PathLike, world: str | None = None, force: bool = False) -> Path:
    """Write a policy's actor as ONNX, or the policy as a checkpoint without the trainer's state.

    Args:
        method: A run folder, a checkpoint file, or `pretrained`.
        output: An .onnx or .safetensors file.
        world: Whose `pretrained` policy. The default is delivery.
        force: Replace the output file.
    """
    from muster.interop.export import export_policy

    return export_policy(method, Path(output), world, force)
