"""The loop around any trainer: budget, validation, checkpoints and interruption."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from muster.evaluation.evaluate import measure
from muster.files.errors import InputError, optional_import
from muster.interruption import Interrupted, deferred_interrupts
from muster.methods.options import PolicyOptions
from muster.methods.players import PolicyMethod
from muster.progress import notice, progress_bar
from muster.runs.checkpoint import Checkpoint, Description, Progress, section, sections
from muster.runs.config import Config
from muster.runs.folder import RunWriter, file_of
from muster.training.learner import Diverged
from muster.training.log import Log
from muster.training.trainer import Trainer
from muster.worlds.benchmark import Benchmark

# A validator takes a trainer, and returns its policy's metrics (the main one first) and a score to maximise.
Validator = Callable[[Trainer], tuple[dict[str, float], float]]


# Validation multiplies a cost by 1 + this penalty times the share of the episodes that leave required work undone.
UNDONE_PENALTY = 10
# A trainer without state saves this placeholder, since a checkpoint with no trainer's arrays cannot be resumed from.
STATELESS = {"stateless": np.zeros(1)}


def validator(benchmark: Benchmark, config: Config, threads: int) -> Validator:
    def validate(trainer: Trainer) -> tuple[dict[str, float], float]:
        options = PolicyOptions(threads=threads, device=str(trainer.ranks.device), decode=config.decode)
        # Convolutions are several times slower in float64.
        policy = trainer.policy
        method = PolicyMethod(policy, "validation", policy.cadence, options, exact=not policy.needs.images)
        result = measure(method, benchmark, shown=False)
        world = benchmark.world
        means = {name: result.mean(name) for name in (benchmark.metric, *result.episodes)}
        score = means[benchmark.metric] * (1 if world.maximise else -1)
        if benchmark.metric != world.metric:  # A cost leaves out the required tasks that are not done.
            score *= 1 + UNDONE_PENALTY * (1 - means["success"])
        return means, score

    return validate


def share_spent(config: Config, progress: Progress) -> float:
    """Returns the share of the budget that is spent."""
    if config.updates:
        return progress.update / config.updates
    return (
        progress.decisions / config.decisions if config.decisions else progress.seconds / (60 * (config.minutes or 0))
    )


class Loop:
    """Runs a trainer until its budget is spent. Only the first rank has a `writer`, and it validates for all ranks."""

    def __init__(self, trainer: Trainer, validate: Validator, writer: RunWriter | None) -> None:
        self.trainer, self.validate, self.writer = trainer, validate, writer
        self.config, self.ranks = trainer.config, trainer.ranks
        first = trainer.first_score
        self.progress = Progress(best_update=None if first is None else 0, best_score=first)
        self._start: Checkpoint | None = None  # the starting weights, until they are saved or beaten

    def restore(self, checkpoint: Checkpoint) -> None:
        arrays, ranks = checkpoint.arrays, self.ranks
        saved_ranks = len({name.split("/")[0] for name in arrays if name.startswith("rank")})
        if saved_ranks not in (0, ranks.size):
            raise InputError(f"{checkpoint.path} was trained by {saved_ranks} processes, not {ranks.size}")
        self.progress, before = checkpoint.description.progress, checkpoint.description.config
        if self.config.budget() != before.budget():
            self._take_new_budget(checkpoint.path)
        self.trainer.policy.load_arrays(section(arrays, "policy"))
        self.trainer.restore(
            section(arrays, "trainer"), section(arrays, f"rank{ranks.rank}"), checkpoint.description.trainer
        )

    def _take_new_budget(self, where: Path) -> None:
        progress = self.progress
        if share_spent(self.config, progress) >= 1:
            raise InputError(
                f"{where} has already had {progress.update} updates, {progress.decisions:,} decisions and "
                f"{progress.seconds / 60:.3g} minutes; a new budget counts from the run's start, so give a larger one"
            )
        self.progress = progress.model_copy(update={"validations": self._stage()})

    def _stage(self) -> int:
        """Returns how many validations are due by now."""
        return int(share_spent(self.config, self.progress) * self.config.validation.times + 1e-9)

    def run(self) -> None:
        config, writer = self.config, self.writer
        if writer:
            writer.rewind(self.progress)
        with ExitStack() as stack:
            interrupts = stack.enter_context(deferred_interrupts())
            report = stack.enter_context(progress_bar("training", shown=writer is not None))
            board = None
            if writer and config.tensorboard:
                tensorboard = optional_import("torch.utils.tensorboard", "tensorboard")
                folder = writer.run.path / "tensorboard"
                board = stack.enter_context(tensorboard.SummaryWriter(folder, purge_step=self.progress.update + 1))
            unsaved: list[Checkpoint] = []
            # An update may take long, so a signal drops the current one, and the one before it is saved.
            with suppress(Interrupted):
                with interrupts.at_once():
                    self._validate_the_start()
                started, status = time.monotonic() - self.progress.seconds, ""
                while share_spent(config, self.progress) < 1:
                    with interrupts.at_once():
                        line = self._update(started)
                        scores = self._validate() if self._stage() > self.progress.validations else None
                        reached = self._checkpoints()
                    unsaved, line = reached, line | (scores or {})
                    if writer:
                        writer.log(line)
                    for name, value in line.items() if board else ():
                        board.add_scalar(name, value, self.progress.update)  # type: ignore[union-attr]
                    if scores is not None:
                        self._save(unsaved)
                        status = next((f", {name} {value:.4g}" for name, value in scores.items()), "")
                    speed = line["decisions"] / line["seconds"]
                    report(share_spent(config, self.progress), f"{speed:,.0f} decisions/s{status}")
            self._save(unsaved)
            interrupts.pass_on(f"Stopped and saved. Continue with --resume {writer.run.path if writer else 'RUN'}")
        if writer and self.progress.best_update == 0:
            notice("No validated policy beat the one that the run started with, so that one is its best.")

    def _validate_the_start(self) -> None:
        """Validates the starting weights. Training can make a policy worse, so they may turn out to be the best."""
        if not self.writer or self.progress.update or self.progress.best_score is not None:
            return
        weights = sections({"policy": self.trainer.policy.arrays()})
        self._start = Checkpoint(file_of(self.writer.run, 0), Description.of(self.trainer.policy, self.config), weights)
        self.progress = self.progress.model_copy(update={"best_score": self.validate(self.trainer)[1]})

    def _update(self, started: float) -> dict[str, float]:
        log, number = Log(), self.progress.update + 1
        try:
            decisions = self.trainer.update(number, share_spent(self.config, self.progress), log)
            figures = log.means() | self.trainer.policy.diagnostics()
            if not all(weights.isfinite().all() for weights in self.trainer.policy.parameters()):
                raise Diverged("the weights are not finite")
        except Diverged as error:
            raise Diverged(
                f"update {number}: {error}. The last good checkpoint is kept; try a lower learning rate"
            ) from None
        # Ranks agree on the clock, so that they stop and save together.
        mean_decisions, steps, seconds = self.ranks.mean([decisions, log.steps, time.monotonic() - started])
        totals = {
            "update": number,
            "decisions": self.progress.decisions + round(mean_decisions * self.ranks.size),
            "steps": self.progress.steps + round(steps * self.ranks.size),
            "seconds": seconds,
        }
        self.progress = self.progress.model_copy(update=totals)
        return totals | {name: value for name, value in figures.items() if np.isfinite(value)}

    def _validate(self) -> dict[str, float]:
        self.progress = self.progress.model_copy(update={"validations": self._stage()})
        if not self.writer:
            return {}
        metrics, score = self.validate(self.trainer)
        if self.progress.best_score is None or score >= self.progress.best_score:
            self.progress = self.progress.model_copy(update={"best_update": self.progress.update, "best_score": score})
            self._start = None
        elif self.progress.best_update is None:
            self.progress = self.progress.model_copy(update={"best_update": 0})
        return {f"validation_{name}": value for name, value in metrics.items()}

    def _checkpoints(self) -> list[Checkpoint]:
        """Returns copies of all that resuming needs: the new snapshots, and last the checkpoint itself."""
        trainer, policy = self.trainer, self.trainer.policy
        own = {f"rank{rank}": arrays for rank, arrays in enumerate(self.ranks.gather(trainer.own_state()))}
        if not self.writer:
            return []
        run, description = self.writer.run, Description.of(policy, self.config, self.progress, **trainer.notes())
        made = [self._start] if self._start and not self._start.path.exists() else []
        for update, snapshot in trainer.snapshots().items():
            if not (file := file_of(run, update, "snapshots")).exists():
                then = description.model_copy(
                    update={"progress": Progress(update=update), "trainer": {}, "fingerprint": snapshot.fingerprint()}
                )
                made.append(Checkpoint(file, then, sections({"policy": snapshot.arrays()})))
        arrays = sections({"policy": policy.arrays(), "trainer": trainer.shared_state() or STATELESS, **own})
        return [*made, Checkpoint(file_of(run, self.progress.update), description, arrays)]

    def _save(self, unsaved: list[Checkpoint]) -> None:
        if self.writer and unsaved:
            for snapshot in unsaved[:-1]:
                snapshot.save()
            self.writer.save(unsaved[-1])
            unsaved.clear()
