"""The `muster` command. Each subcommand is one call of the Python API, and a print."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Parameter

import muster
from muster.cli import printing
from muster.cli.flags import split_settings
from muster.files.errors import BrokenPlan, InputError
from muster.interruption import FAILED, INTERRUPTED, run_as_program
from muster.progress import notice

BROKEN_RULE, BAD_INPUT = 1, 2

# Filled by `run` from the flags that no command declares.
Settings = Annotated[dict[str, object], Parameter(parse=False)]
Split = Literal["train", "validation", "test"]

app = App(
    name="muster",
    help="Decides which robots team up for which task, and when.",
    version=lambda: version("muster-mrta"),
    default_parameter=Parameter(negative=()),
    help_format="markdown",
)


def _add_trainer(name: str, summary: str) -> None:
    def train(
        config: Path | None = None,
        /,
        *,
        world: str | None = None,
        policy: str | None = None,
        minutes: float | None = None,
        updates: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        device: str | None = None,
        output: Path | None = None,
        resume: Path | None = None,
        force: bool = False,
        settings: Settings,
    ) -> None:
        """{summary} Any config field can be set as a dotted flag, such as `--env.robots 16`.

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
        common: dict[str, object] = {
            "world": world,
            "policy": policy,
            "minutes": minutes,
            "updates": updates,
            "seed": seed,
        }
        common |= {"threads": threads, "device": device}
        printing.run(getattr(muster, name)(config, output=output, resume=resume, force=force, **common, **settings))

    train.__doc__ = (train.__doc__ or "").format(summary=summary)
    app.command(train, name=name)


_add_trainer("train", "Train a policy.")
_add_trainer("league", "Train a policy by self-play, against a pool of rival fleets.")


@app.command
def evaluate(
    *methods: str,
    output: Path | None = None,
    world: str | None = None,
    family: str | None = None,
    scenarios: Path | None = None,
    config: Path | None = None,
    eval_seed: int | None = None,
    eval_episodes: int | None = None,
    episode_limit: int | None = None,
    split: Split = "test",
    checkpoints: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None,
    batch_size: int | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    decode: Literal["greedy", "sample"] | None = None,
    samples: int = 1,
    threads: int | None = None,
    device: str = "cpu",
    allow_reconfiguration_mismatch: bool = False,
    save_plans: bool = False,
    force: bool = False,
    settings: Settings,
) -> None:
    """Compare methods on the same scenarios.

    Args:
        methods: Built-in names, run folders or checkpoint files.
        output: The folder for the results. Without it they are only printed.
        world: Draw scenarios of this world.
        family: Draw them from this family.
        scenarios: Or play this file or folder.
        config: Or take the world and its settings from a training config.
        eval_seed: Seeds the scenarios and any sampling. The default is 40000.
        eval_episodes: The default is 128, or all that are given.
        episode_limit: Replaces each scenario's time limit.
        split: The stream that scenarios are drawn from. Tune on validation, report on test.
        checkpoints: Play these updates of each run, instead of its best.
        batch_size: Episodes played side by side. It does not change the results.
        seconds: A planner's time for each scenario.
        iterations: A planner's budget in iterations, which is repeatable.
        chains: Parallel searches. The default is one for each thread, or 4 with --iterations.
        decode: The default is what the checkpoint was saved with.
        samples: Keep a policy's best of this many plans (schedule world only).
        threads: The default is every core.
        device: cpu or cuda.
        allow_reconfiguration_mismatch: Play an event policy at every step, or the reverse.
        save_plans: Also write each plan.
        force: Replace the results in the output folder.
    """
    options = locals() | {"checkpoints": checkpoints or ()}
    del options["settings"]
    printing.evaluation(muster.evaluate(**options, **settings), output)


@app.command
def plan(
    scenario: Path,
    /,
    *,
    method: str | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    start: Path | None = None,
    seed: int = 0,
    samples: int = 1,
    threads: int | None = None,
    output: Path | None = None,
    force: bool = False,
    settings: Settings,
) -> None:
    """Plan one scenario, and check the plan.

    Args:
        scenario: A YAML or JSON file.
        method: A built-in name, a run folder or a checkpoint. Each world has a default.
        seconds: A planner's time.
        iterations: A planner's budget in iterations, which is repeatable.
        chains: Parallel searches. The default is one for each thread, or 4 with --iterations.
        start: A plan for search or exact to improve on.
        seed: Seeds any sampling.
        samples: Keep a policy's best of this many plans (schedule world only).
        threads: The default is every core.
        output: A .json or .csv file for the plan. Without it the plan is printed.
        force: Replace the output file.
    """
    options = dict(locals())
    del options["settings"]
    printing.plan(muster.plan(**options, **settings), output)


@app.command
def check(scenario: Path, plan: Path, /) -> int:
    """Recompute a plan's metrics, or say which rules it breaks.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file.
    """
    verdict = muster.check(scenario, plan)
    printing.verdict(verdict)
    return 0 if verdict.valid else BROKEN_RULE


@app.command
def show(scenario: Path, plan: Path, /, *, output: Path, force: bool = False) -> None:
    """Draw a plan: a map and a Gantt chart.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file.
        output: An .html, .gif or .png file.
        force: Replace the output file.
    """
    print(f"Wrote {muster.show(scenario, plan, output=output, force=force)}")


@app.command
def generate(
    *,
    world: str,
    count: int,
    output: Path,
    family: str | None = None,
    seed: int | None = None,
    split: Split = "test",
    force: bool = False,
    settings: Settings,
) -> None:
    """Write scenarios of a family. Its settings are dotted flags, such as `--env.robots 16`.

    Args:
        world: The world that they belong to.
        count: How many.
        output: The folder for them.
        family: The default is the world's own.
        seed: The default is 40000, which gives those that `evaluate` plays.
        split: The stream that they are drawn from.
        force: Write into a folder that is not empty.
    """
    options = dict(locals())
    del options["settings"]
    print(f"Wrote {len(muster.generate(**options, **settings))} scenarios to {output}")


@app.command
def study(
    design: Path,
    /,
    *,
    output: Path,
    ray: str | None = None,
    workers: int | None = None,
    force: bool = False,
    settings: Settings,
) -> int:
    """Train and compare the cells of a study. Flags such as `--minutes 1` change its base config.

    Args:
        design: A YAML file with a base config, axes and seeds.
        output: The study's folder. Run again, it skips what is finished and resumes the rest.
        ray: The address of a Ray cluster to run on.
        workers: Runs side by side. The default fills the cores.
        force: Redo the runs whose settings have changed.
    """
    done = muster.study(design, output=output, ray=ray, workers=workers, force=force, **settings)
    printing.report(done.report(), output)
    return FAILED if done.failures else 0


@app.command
def export(method: str, /, *, output: Path, world: str | None = None, force: bool = False) -> None:
    """Write a policy's actor as ONNX, or the policy as a checkpoint without the trainer's state.

    Args:
        method: A run folder, a checkpoint file, or `pretrained`.
        output: An .onnx or .safetensors file.
        world: Whose `pretrained` policy. The default is delivery.
        force: Replace the output file.
    """
    print(f"Wrote {muster.export(method, output=output, world=world, force=force)}")


def run(tokens: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    try:
        tokens, settings = split_settings(app, tokens)
        command, bound, unparsed = app.parse_args(tokens, exit_on_error=False, print_error=False)
        return command(*bound.args, **bound.kwargs, **dict.fromkeys(unparsed, settings)) or 0
    except (InputError, CycloptsError) as error:
        notice(f"error: {error}")
        return BROKEN_RULE if isinstance(error, BrokenPlan) else BAD_INPUT
    except (OSError, ArithmeticError, MemoryError) as error:
        notice(f"error: {error}")
        return FAILED
    except KeyboardInterrupt as interrupt:
        notice(str(interrupt) or "Interrupted.")
        return INTERRUPTED


def main() -> None:
    sys.exit(run_as_program(lambda: run(sys.argv[1:])))
