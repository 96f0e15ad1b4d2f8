"""`generate`, `evaluate` and `study`: many scenarios, and many methods."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from muster.files.errors import InputError
from muster.worlds.splits import TEST_SEED, Split

if TYPE_CHECKING:
    from muster.api.aliases import (
        ConfigLike,
        DesignLike,
        Methods,
        PathLike,
        Scenarios,
        WorldLike,
    )
    from muster.evaluation.results import Evaluation
    from muster.problems.scenario import Scenario
    from muster.studies.results import Study


def generate(
    world: str,
    *,
    count: int,
    family: str | None = None,
    seed: int = TEST_SEED,
    split: Split = "test",
    output: PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> list[Scenario]:
    """Draw scenarios of a family. Its settings are config fields, such as `env.robots`.

    Args:
        world: The world that they belong to.
        count: How many.
        family: The default is the world's own.
        seed: The default gives those that `evaluate` plays.
        split: The stream that they are drawn from.
        output: The folder for them.
        force: Write into a folder that is not empty.
    """
    from muster.evaluation.evaluate import Protocol
    from muster.files.claims import claim_folder, holding_folder
    from muster.files.schema import checked
    from muster.problems.reading.loading import save_scenarios
    from muster.runs.config import given_settings
    from muster.training.presets import with_presets
    from muster.worlds.benchmark import Benchmark
    from muster.worlds.registry import world_type

    if output is not None:
        claim_folder(Path(output), force)
    protocol = checked(Protocol, eval_seed=seed, split=split)
    config = with_presets(given_settings(None, {"world": world, "family": family, **settings}))
    drawn = Benchmark.drawn(world_type(config.world), config.family_settings(), protocol.eval_seed, split, count)
    if output is not None:
        with holding_folder(Path(output), force):
            save_scenarios(drawn.scenarios, Path(output))
    return drawn.scenarios


def evaluate(
    methods: Methods,
    *,
    world: WorldLike | None = None,
    family: str | None = None,
    scenarios: Scenarios | None = None,
    config: ConfigLike = None,
    eval_seed: int = TEST_SEED,
    eval_episodes: int | None = None,
    episode_limit: int | None = None,
    split: Split = "test",
    metric: str | None = None,
    checkpoints: Sequence[int] = (),
    checkpoint_unit: Literal["updates", "steps"] = "updates",
    batch_size: int | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    decode: Literal["greedy", "sample"] | None = None,
    samples: int = 1,
    threads: int | None = None,
    device: str = "cpu",
    supervised: bool = False,
    allow_reconfiguration_mismatch: bool = False,
    allow_code: bool = False,
    save_plans: bool = False,
    output: PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> Evaluation:
    """Compare methods on the same scenarios.

    Where two fleets compete, the methods play a round robin, and a lone method plays itself. Config fields such as
    `env.robots` or `reconfiguration` may be set too.

    Args:
        methods: Built-in names, run folders or checkpoint files. In Python also rules and loaded policies.
        world: Draw scenarios of this world.
        family: Draw them from this family.
        scenarios: Or play this file or folder.
        config: Or take the world and its settings from a training config.
        eval_seed: Seeds the scenarios and any sampling.
        eval_episodes: The default is 128, or all that are given.
        episode_limit: Replaces each scenario's time limit.
        split: The stream that scenarios are drawn from. Tune on validation, report on test.
        metric: Rank and test by this, such as travel_dist, instead of the world's main one.
        checkpoints: Play these updates of each run, instead of its best.
        checkpoint_unit: With steps, checkpoints are found and labelled by the steps of the environment played.
        batch_size: Episodes played side by side. It does not change the results.
        seconds: A planner's time for each scenario, or that of replan for each piece of news.
        iterations: A planner's budget in iterations, which is repeatable.
        chains: Parallel searches. The default is one for each thread, or 4 with a budget in iterations.
        decode: The default is what the checkpoint was saved with.
        samples: Keep a policy's best of this many plans (schedule world only).
        threads: The default is every core.
        device: cpu or cuda.
        supervised: Keep all rules and policies for deliveries from waste and stalls, as `plan` does.
        allow_reconfiguration_mismatch: Play an event policy at every step, or the reverse.
        allow_code: Let a checkpoint of your own network run the file that it names. Or name that again, as `policy`.
        save_plans: Also keep each plan.
        output: The folder for the results.
        force: Replace the results in the output folder.
    """
    from muster.api.testbeds import set_up
    from muster.dispatch.method import DISPATCHING
    from muster.evaluation.evaluate import Protocol
    from muster.evaluation.results import RENEWED_FOLDERS, output_names
    from muster.files.claims import claim_folder, holding_folder
    from muster.files.ledger import OutputFolder
    from muster.files.schema import checked
    from muster.methods.method import notice_unused
    from muster.methods.options import AllOptions
    from muster.methods.registry import MethodLike, Registry, are_days
    from muster.report.comparison import save_report
    from muster.runs.guards import require_a_radio
    from muster.worlds.registry import ancestry

    names = [methods] if isinstance(methods, MethodLike) else list(methods)
    if not names:
        raise InputError("name at least one method to evaluate")
    if output is not None:
        claim_folder(Path(output), force)
    protocol = checked(
        Protocol, eval_seed=eval_seed, eval_episodes=eval_episodes, episode_limit=episode_limit, split=split
    )
    options = checked(
        AllOptions,
        threads=threads,
        batch_size=batch_size,
        device=device,
        decode=decode,
        samples=samples,
        seconds=seconds,
        iterations=iterations,
        chains=chains,
    )
    setup = set_up(config, {"world": world, "family": family, **settings}, scenarios, protocol)
    benchmark, resolved = setup.testbed.benchmark, setup.config
    if supervised and (benchmark.source.contested or ancestry(benchmark.world) != "delivery"):
        raise InputError("`supervised` is for the delivery world with one fleet")
    require_a_radio(setup.for_methods, benchmark.source)
    if benchmark.source.contested and len(names) == 1 and len(checkpoints) < 2:
        names *= 2
    registry = Registry(
        resolved.world,
        options,
        resolved.cadence(),
        setup.stated,
        checkpoints,
        checkpoint_unit == "steps",
        allow_reconfiguration_mismatch,
        allow_code,
        supervised=supervised,
        has_a_lossy_radio=benchmark.source.has_a_lossy_radio,
        plays_days=are_days(benchmark.source.scenarios),
        dispatching=DISPATCHING,
    )
    players = registry.methods(names)
    notice_unused(players, [*options.given(), *setup.for_methods])
    if output is None:
        return setup.testbed.evaluate(players, options, save_plans, metric)
    folder, labels = Path(output), [method.label for method in players]
    written = output_names(labels, benchmark.names if save_plans else [], benchmark.source.contested)
    inputs = [*setup.files, *(path for method in players for path in method.files)]
    OutputFolder(folder).claim(written, inputs, RENEWED_FOLDERS)
    with holding_folder(folder, force):
        evaluation = setup.testbed.evaluate(players, options, save_plans, metric)
        evaluation.save(folder, save_plans)
        save_report(evaluation, folder)
    return evaluation


def study(
    design: DesignLike,
    *,
    output: PathLike,
    ray: str | None = None,
    workers: int | None = None,
    force: bool = False,
    **settings: Any,
) -> Study:
    """Train and compare the cells of a study. Config fields, such as `minutes`, change its base config.

    A run that fails is listed among the result's failures.

    Args:
        design: A YAML file with a base config, axes and seeds.
        output: The study's folder. Run again, it skips what is finished and resumes the rest.
        ray: The address of a Ray cluster to run on.
        workers: Runs side by side. The default fills the cores.
        force: Redo the runs whose settings have changed.
    """
    from muster.migration import settings_of_study
    from muster.studies.design import read_design
    from muster.studies.study import run_study

    return run_study(read_design(design, settings_of_study(Path(output)) | settings), Path(output), ray, workers, force)
