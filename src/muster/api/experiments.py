"""`generate`, `evaluate` and `study`: the commands that work on many scenarios or many methods."""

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
    """Draw random scenarios from a family.

    The family's settings are config fields, such as `env.robots`.

    Args:
        world: The world of the scenarios: `delivery`, `schedule` or `grid`.
        count: The number of scenarios to draw.
        family: The family to draw from. Each world has a default.
        seed: The seed of the scenarios. The default gives the scenarios that `evaluate` plays.
        split: The random stream to draw from. Training, validation and test scenarios each have their own.
        output: The folder to write the scenarios into.
        force: Whether to write into a folder that is not empty.
        settings: Config fields that set up the family, such as `env={"robots": 8}`.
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
        methods: The methods to compare, as built-in names, run folders or checkpoint files. In Python they may also be
            rules and loaded policies.
        world: The world to draw scenarios of.
        family: The family to draw scenarios from. Each world has a default.
        scenarios: A scenario file or a folder of them, to play instead of drawn scenarios.
        config: A training config from which to take the world and its settings.
        eval_seed: The seed of the drawn scenarios and of any sampling.
        eval_episodes: The number of scenarios to play. The default is 128, or all that are given as `scenarios`.
        episode_limit: A time limit that replaces each scenario's own.
        split: The random stream that scenarios are drawn from. Tune on `validation`, and report on `test`.
        metric: The metric to rank and test by, such as `travel_dist`. The default is the world's main metric.
        checkpoints: The updates whose checkpoints each run plays. The default is the run's best checkpoint.
        checkpoint_unit: What `checkpoints` and the labels count: updates, or steps of the environment. With steps, the
            nearest checkpoint is played.
        batch_size: The number of episodes that are played side by side. It does not change the results.
        seconds: A planner's time for each scenario, or the time of `replan` for each piece of news.
        iterations: A planner's budget in iterations, instead of seconds. It makes the results repeatable.
        chains: The number of searches that run in parallel. The default is one for each thread, or 4 with a budget in
            iterations.
        decode: How a policy chooses: `greedy` takes the likeliest target, and `sample` draws one. The default is what
            its checkpoint was saved with.
        samples: The number of plans that a policy samples, of which the best is kept. This is for the schedule world
            only.
        threads: The number of threads. The default is one for each core.
        device: The device that networks run on: `cpu` or `cuda`.
        supervised: Whether to guard rules and policies against wasted robots and stalls, as `plan` does. This is for
            deliveries only.
        allow_reconfiguration_mismatch: Whether a policy that was trained under `event` may play under `every_step`, or
            the reverse.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names. You can instead name
            that file again, as `policy`.
        save_plans: Whether to also save each method's plan for each scenario.
        output: The folder for the results and the report.
        force: Whether to replace the results in the output folder.
        settings: Config fields, such as `env={"robots": 8}` or `reconfiguration="every_step"`.
    """
    from muster.api.testbeds import set_up
    from muster.dispatch.method import DISPATCHING
    from muster.evaluation.evaluate import Protocol
    from muster.evaluation.results import RENEWED_FOLDERS, output_names
    from muster.files.claims import claim_folder, holding_folder
    from muster.files.output_folder import OutputFolder
    from muster.files.schema import checked
    from muster.methods.method import notice_unused
    from muster.methods.options import AllOptions
    from muster.methods.registry import MethodLike, Registry, are_days
    from muster.report.comparison import save_report
    from muster.runs.guards import require_a_radio
    from muster.worlds.registry import built_in_ancestor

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
    if supervised and (benchmark.source.contested or built_in_ancestor(benchmark.world) != "delivery"):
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
    """Train and compare every combination of the settings in a study.

    Config fields, such as `minutes`, change the study's base config. A run that fails is listed among the result's
    failures, and the others go on.

    Args:
        design: The study's YAML file, with a base config, axes and seeds.
        output: The study's folder. When it is run again, a study skips what is finished and resumes the rest.
        ray: The address of a Ray cluster to run on. By default the study runs locally.
        workers: The number of runs that train side by side. The default fills the cores, or the cluster.
        force: Whether to redo the runs whose settings have changed.
        settings: Config fields that change the base config, such as `minutes=5`.
    """
    from muster.migration import settings_of_study
    from muster.studies.design import read_design
    from muster.studies.study import run_study

    return run_study(read_design(design, settings_of_study(Path(output)) | settings), Path(output), ray, workers, force)
