"""From the names that users give to methods."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from muster.evaluation.methods import Effort, Method, PolicyMethod, RuleMethod
from muster.files.errors import InputError
from muster.runs.checkpoint import SUFFIX, Checkpoint
from muster.runs.config import Config
from muster.runs.folder import Run, find_checkpoint
from muster.runs.guards import cadence_for
from muster.worlds.contract import Cadence, Rule
from muster.worlds.registry import BUILT_IN, is_reference, load_reference, world_type
from muster.worlds.rules import RANDOM
from muster.worlds.scenario import Plan

PRETRAINED = "pretrained"

MethodLike = str | Path | Run | Rule


def shipped(world: str) -> Path | None:
    """The checkpoint of a world's pretrained policy."""
    return Path(__file__).parents[1] / PRETRAINED / f"{world}{SUFFIX}" if world in BUILT_IN else None


@dataclass(frozen=True)
class Lookup:
    """`given` holds the settings that the user stated, which a checkpoint must not contradict."""

    config: Config
    effort: Effort
    given: Mapping[str, Any] = field(default_factory=dict)
    checkpoints: Sequence[int] = ()
    allow_mismatch: bool = False
    start: Plan | None = None  # for a planner to improve on
    exact: bool = True  # as in `Policy.frozen`

    def methods(self, names: Sequence[MethodLike]) -> list[Method]:
        world = world_type(self.config.world)
        if self.effort.samples > 1 and not world.foreseeable:
            raise InputError(
                f"--samples would look into the future in the {world.name} world; it is for the schedule world"
            )
        methods = [method for name in names for method in self._find(name)]
        if self.checkpoints and all(method.origin is None for method in methods):
            raise InputError("--checkpoints needs a run folder among the methods")
        uses: Counter[str] = Counter()
        for method in methods:
            uses[method.label] += 1
            if uses[method.label] > 1:
                method.label += f"#{uses[method.label]}"
        return methods

    def _find(self, name: MethodLike) -> Iterator[Method]:
        world = world_type(self.config.world)
        rules = {rule.name: rule for rule in (RANDOM, *world.rules)}
        if name in world.planners:
            from muster.evaluation.planners import PLANNERS

            yield PLANNERS[str(name)](self.effort, self.start)
        elif self.start is not None:
            raise InputError(f"{name} cannot start from a plan; only search and exact can, in the schedule world")
        elif isinstance(name, Rule) or name in rules:
            rule = name if isinstance(name, Rule) else rules[str(name)]
            yield RuleMethod(rule, self.config.cadence(), self.effort)
        elif name == PRETRAINED and (weights := shipped(self.config.world)):
            # Its network is its own affair, whatever config the other methods came with.
            own = {setting: value for setting, value in self.given.items() if setting in Cadence.model_fields}
            yield replace(self, given=own).policy(Checkpoint.load(weights), PRETRAINED)
        elif is_reference(name):
            yield RuleMethod(load_reference(str(name), Rule), self.config.cadence(), self.effort)
        elif (path := name.path if isinstance(name, Run) else Path(name)).exists():
            for update in self.checkpoints if self.checkpoints and path.is_dir() else [None]:
                method = self.policy(find_checkpoint(path, update))
                method.curve = Run(path).curve() if path.is_dir() else ()
                yield method
        else:
            known = [*rules, *world.planners, *[PRETRAINED] * (self.config.world in BUILT_IN)]
            raise InputError(
                f"{str(name)!r} is no run folder, no checkpoint and no method of the {world.name} world "
                f"({', '.join(known)})"
                + "".join(f"; did you mean {near!r}?" for near in get_close_matches(str(name), known, 1))
            )

    def policy(self, checkpoint: Checkpoint, label: str | None = None) -> Method:
        description, path = checkpoint.description, checkpoint.path.absolute()
        cadence = cadence_for(checkpoint, self.config, self.given, self.allow_mismatch)
        if self.effort.samples > 1 and self.effort.decode == "greedy":
            raise InputError("--samples needs --decode sample: greedy plans are all the same")
        decode = "sample" if self.effort.samples > 1 else self.effort.decode or description.config.decode
        run = path.resolve().parents[1].name if path.parent.name in ("checkpoints", "snapshots") else path.stem
        label, effort = (
            label or f"{run}@{description.progress.update}",
            self.effort.model_copy(update={"decode": decode}),
        )
        method = PolicyMethod(checkpoint.policy(), label, cadence, effort, self.exact)
        method.origin, method.files = description, (path,)
        return method
