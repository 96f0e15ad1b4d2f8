"""Sets up a training run from its config, and runs it."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from muster.files.errors import InputError, optional_import
from muster.files.references import load_reference
from muster.files.writing import locked
from muster.methods.options import all_cores
from muster.policies.devices import torch_threads
from muster.policies.policy import Policy
from muster.problems.reading.loading import Scenarios, files_of
from muster.progress import notice
from muster.runs.checkpoint import SUFFIX, Checkpoint, Description, section
from muster.runs.code_permission import CodePermission
from muster.runs.config import BUDGETS, Config, flatten, given_settings
from muster.runs.folder import Run, RunWriter, claim_run, inputs_of, intact_checkpoints
from muster.runs.guards import require_a_radio, require_vocabulary
from muster.training.loop import Loop, Validator, validator
from muster.training.mappo import Mappo
from muster.training.presets import with_presets
from muster.training.qmix import Qmix
from muster.training.ranks import Ranks, join_ranks
from muster.training.reinforce import Reinforce
from muster.training.request import Arguments, RunRequest, open_run, require_same
from muster.training.trainer import Trainer
from muster.training.user_settings import with_own_settings
from muster.training.warm_start import warm_start
from muster.training.worlds import needs_for, source_of
from muster.worlds.benchmark import Benchmark
from muster.worlds.registry import world_type
from muster.worlds.source import Family, Source
from muster.worlds.world import World

TRAINERS: Mapping[str, type[Trainer]] = {"mappo": Mappo, "ippo": Mappo, "reinforce": Reinforce, "qmix": Qmix}
# All runs validate on the same scenarios, so that their curves can be compared.
VALIDATION_SEED = 0


@dataclass(frozen=True)
class Setup:
    """What a trainer and its validator are built from."""

    config: Config
    policy: Policy
    source: Source
    ranks: Ranks
    benchmark: Benchmark  # the validation scenarios
    threads: int
    checkpoint: Checkpoint | None  # the checkpoint to resume from
    allow_code: bool


Recipe = Callable[[Setup], tuple[Trainer, Validator]]


def run_plain(arguments: Arguments) -> Run:
    """Trains a run without self-play."""
    with join_ranks() as ranks:
        return run_training(open_run(arguments, ranks), plain_recipe, ranks)


def plain_recipe(setup: Setup) -> tuple[Trainer, Validator]:
    """Builds the trainer and the validator of a run without self-play."""
    config = setup.config
    require_a_radio(flatten({"talk": config.talk.model_dump(exclude_defaults=True)}), setup.source)
    if config.league or setup.source.contested:
        raise InputError("a run with a `league` or with two fleets is trained by `muster league`")
    trainer_type = TRAINERS.get(config.trainer) or load_reference(config.trainer, Trainer)
    trainer = trainer_type(config, setup.policy, setup.source, setup.ranks)
    return trainer, validator(setup.benchmark, config, setup.threads)


def run_training(request: RunRequest, recipe: Recipe, ranks: Ranks) -> Run:
    """Trains a run with the trainer that `recipe` builds. Any refusal comes before the folder is touched."""
    run, config, resuming = request.run, request.config, request.resuming
    ranks = ranks.on(config.device)
    if config.tensorboard:
        optional_import("tensorboard", "tensorboard")
    with ExitStack() as stack:
        writer = RunWriter(run) if ranks.rank == 0 else None
        if writer and not resuming:
            claim_run(run, request.force, [*request.files, *inputs_of(config)])
        threads = config.threads or max(1, all_cores() // ranks.local_size)
        stack.enter_context(torch_threads(threads))

        whole = source_of(config, request.scenarios or config.scenarios, config.seed, "train")
        policy = new_policy(config, whole)
        source, validation = _split(config, whole)
        checkpoint = _newest_checkpoint(run, ranks) if resuming else None
        if config.init_from and not checkpoint:
            warm_start(policy, config)
        benchmark = _validation_benchmark(config, validation, policy)
        loop = Loop(
            *recipe(
                Setup(
                    config, policy.to(ranks.device), source, ranks, benchmark, threads, checkpoint, request.allow_code
                )
            ),
            writer,
        )
        if checkpoint:
            require_same(checkpoint.description.config, config, checkpoint.path)
            checkpoint.policy(CodePermission(config.policy))  # This refuses a user's network that has changed since.
            loop.restore(checkpoint)
        if writer:
            stack.enter_context(locked(run.path))
            if not resuming:
                writer.start(config)
            elif config.budget() != run.config.budget():
                writer.state(run.config.model_copy(update={name: getattr(config, name) for name in BUDGETS}))
        loop.run()
    return run


def new_policy(config: Config, source: Source) -> Policy:
    needs = needs_for(config, source)
    world = world_type(config.world)(source, 1, needs, config.cadence())
    network = config.network
    if network.init_seed is None:
        network = network.model_copy(update={"init_seed": config.seed})
    policy = Policy(config.policy, network, world.layout, needs, config.cadence())
    # One throwaway pass compiles every kernel before the clock starts.
    observation = world.reset().observation
    valued: Any = observation if network.critic == "observation" else world.state()
    policy.frozen().act(observation)
    spare = policy.frozen(exact=False).requires_grad_()
    choice = spare.actor(spare.tensors(observation), spare.recall(None, len(observation.ego), spare.actor.memory_width))
    values, _ = spare.critic(spare.tensors(valued), spare.recall(None, len(valued[0]), spare.critic.memory_width))
    (choice.log_probs.sum() + values.sum()).backward()
    return policy


def make_policy(world: str | type[World], *, scenarios: Scenarios | None = None, **settings: Any) -> Policy:
    """Returns an untrained policy, for a training loop of your own. `save_policy` writes it as a checkpoint.

    Args:
        world: The world that the policy is for: a built-in name, a class, or `file.py:Class`.
        scenarios: The scenarios that the policy must fit. The default is the world's family.
        settings: Config fields, such as `policy="gat"` or `network={"width": 64}`.
    """
    config = with_own_settings(with_presets(given_settings(None, {"world": world, **settings})))
    policy = new_policy(config, source_of(config, scenarios, config.seed, "train"))
    policy.origin = Description.of(policy, config)
    return policy


def _split(config: Config, whole: Source) -> tuple[Source, Source]:
    """Returns the scenarios to train on and those to validate on.

    Held-out files are spread evenly, and are the same for every seed.
    """
    files = () if isinstance(whole.scenarios, Family) else whole.scenarios
    if config.validation.scenarios or not files:
        validation = source_of(config, config.validation.scenarios, VALIDATION_SEED, "validation")
        if files and set(files_of(*files)) & set(files_of(*validation.scenarios)):
            notice("Some scenario files are both trained and validated on, so validation will flatter the policy.")
        return whole, validation
    share, count = config.validation.held_out or 0, len(files)
    held = min(max(1, round(share * count)), config.validation.episodes, count - 1) if share else 0
    if not held:
        notice("No scenario file is held out, so validation plays the training files and will flatter the policy.")
        return whole, Source(files, VALIDATION_SEED, "validation")
    notice(f"Holding out {held} of the {count} scenario files for validation.")
    chosen = {(number + 1) * count // held - 1 for number in range(held)}
    trained = [each for number, each in enumerate(files) if number not in chosen]
    return replace(whole, scenarios=trained), Source([files[n] for n in sorted(chosen)], VALIDATION_SEED, "validation")


def _validation_benchmark(config: Config, source: Source, policy: Policy) -> Benchmark:
    require_vocabulary("the policy", policy.needs, source)
    count = config.validation.episodes
    if not isinstance(source.scenarios, Family):
        count = min(count, len(source.scenarios))
    return Benchmark(world_type(config.world), source, count)


def _newest_checkpoint(run: Run, ranks: Ranks) -> Checkpoint | None:
    """Returns the newest checkpoint that can be resumed from, or None if the run was stopped before its first."""

    def newest() -> bytes:
        resumable = (each for each in intact_checkpoints(run) if section(each.arrays, "trainer"))
        return next((each.path.read_bytes() for each in resumable), b"")

    if not (content := ranks.from_first(newest)):
        return None
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"newest{SUFFIX}"
        copy.write_bytes(content)
        return replace(Checkpoint.load(copy), path=run.path)
