"""Finds the method that a user's name, path or object stands for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

from muster.files.errors import InputError
from muster.files.references import is_reference, load_reference
from muster.methods import exported
from muster.methods.central import CENTRAL, Central
from muster.methods.deliveries import DeliveryPlanner
from muster.methods.lookahead import LOOKAHEAD, Lookahead
from muster.methods.method import Method, MethodFactories
from muster.methods.options import AllOptions, LookaheadOptions, PolicyOptions, RuleOptions
from muster.methods.planners import Planner
from muster.methods.players import PolicyMethod, RuleMethod, TurnByTurn
from muster.methods.schedules import PLANNERS as SCHEDULE_PLANNERS
from muster.policies.config import POLICIES
from muster.problems.delivery.scenario import FEATURES, SIMULATED
from muster.problems.scenario import Scenario
from muster.problems.schedule.scenario import is_a_working_day
from muster.runs.checkpoint import Checkpoint, LoadedPolicy
from muster.runs.code_permission import CodePermission
from muster.runs.folder import Run, checkpoint_after, find_checkpoint
from muster.runs.guards import cadence_for, require_same_world
from muster.runs.shipped import PRETRAINED, WITHOUT_A_RADIO, shipped, shipped_names
from muster.worlds.contract import Cadence, Rule
from muster.worlds.registry import built_in_ancestor, parent_of, world_type
from muster.worlds.rules import RANDOM
from muster.worlds.source import Family
from muster.worlds.talk import Talk

PLANNERS: Mapping[str, Mapping[str, type[Planner]]] = {
    "schedule": SCHEDULE_PLANNERS,
    "delivery": {"search": DeliveryPlanner},
}
WITH_LOOKAHEAD = ("delivery", "schedule")
DEFAULT_METHODS = {"delivery": "search", "schedule": "search", "grid": "pcfa-repaired"}

MethodLike = str | Path | Run | Rule | LoadedPolicy


def are_days(scenarios: Sequence[Scenario] | Family) -> bool:
    """Returns whether schedule scenarios are days that are played event by event, and not routes to be built."""
    if isinstance(scenarios, Family):
        return scenarios.has_own_cost
    return any(each.world == "schedule" and is_a_working_day(each) for each in scenarios)


def default_method(scenario: Scenario) -> str:
    world = world_type(scenario.world)
    is_beyond_search = len(scenario.fleets) == 2 or bool(scenario._features().keys() & (SIMULATED - FEATURES))
    return PRETRAINED if is_beyond_search else DEFAULT_METHODS.get(built_in_ancestor(world), RANDOM.name)


@dataclass(frozen=True)
class Registry:
    """The methods of one world: its rules, planners and shipped policy, and a user's own."""

    world: str
    options: AllOptions = field(default_factory=AllOptions)
    cadence: Cadence | None = None  # the cadence of the rules; the default is the world's
    stated: Mapping[str, Any] = field(default_factory=dict)  # config fields that a checkpoint must not contradict
    checkpoints: Sequence[int] = ()  # the updates of each run to play, instead of its best
    in_steps: bool = False  # whether `checkpoints` count steps of the environment, and not updates
    allow_mismatch: bool | None = None  # whether `event` and `every_step` may be swapped; see `cadence_for`
    allow_code: bool = False
    exact: bool = True  # whether policies play in float64; see `Policy.frozen`
    supervised: bool = False  # whether rules and policies are supervised; see `TurnByTurn.supervise`
    plays_days: bool = False  # whether the scenarios are days; see `are_days`
    has_a_lossy_radio: bool = False
    # The methods that run a dispatcher are passed in, since the dispatcher lies above this layer.
    dispatching: MethodFactories = field(default_factory=dict)

    def methods(self, names: Sequence[MethodLike]) -> list[Method]:
        """Returns the methods for these names, with distinct labels. A run gives one for each of `checkpoints`."""
        world = world_type(self.world)
        if self.options.samples > 1 and not world.foreseeable:
            raise InputError(
                f"--samples would look into the future in the {world.name} world; it is for the schedule world"
            )
        methods = [method for name in names for method in self._find(name)]
        if self.checkpoints and all(getattr(method, "base", method).origin is None for method in methods):
            raise InputError("--checkpoints needs a run folder among the methods")
        self._require_named_network(methods)
        uses: Counter[str] = Counter()
        for method in methods:
            if isinstance(method, TurnByTurn):
                method.world = self.world
                if method.cadence.talk.learned and not method.cadence.talk.send_gate:
                    raise InputError(f"`talk.learned` is for training, and {method.label} has not learned a send gate")
                if self.supervised:
                    method.supervise()
            if self.options.start is not None and not method.uses("start"):
                raise InputError(f"{method.label} cannot start from a plan; only search and exact can")
            if self.options.now is not None and not method.uses("now"):
                raise InputError("`now` is for schedules; a delivery that is under way is for the dispatcher")
            if self.options.events is not None and not method.uses("events"):
                raise InputError(f"{method.label} cannot plan from `events`; only search and exact can")
            uses[method.label] += 1
            if uses[method.label] > 1:
                method.label += f"#{uses[method.label]}"
        return methods

    @property
    def _own_network(self) -> str | None:
        return None if self.stated.get("policy") in POLICIES else self.stated.get("policy")

    def _require_named_network(self, methods: Sequence[Method]) -> None:
        """Refuses a `policy` of the user's own if only built-in networks were found. These may play beside it."""
        origins = [origin for method in methods if (origin := getattr(method, "base", method).origin)]
        if self._own_network and origins and all(origin.config.policy in POLICIES for origin in origins):
            raise InputError(
                f"the checkpoint was trained with policy {origins[0].config.policy!r}, not {self._own_network!r}"
            )

    def _find(self, name: MethodLike) -> Iterator[Method]:
        world = world_type(self.world)
        rules, planners = (
            {rule.name: rule for rule in (RANDOM, *world.rules)},
            PLANNERS.get(built_in_ancestor(world), {}),
        )
        if isinstance(name, Rule):
            yield self._rule(name)
        elif isinstance(name, LoadedPolicy):
            # The policy is already loaded, so its code has already run.
            method = replace(self, allow_code=True).policy(Checkpoint.of(name), "policy")
            method.files = ()
            yield method
        elif name in planners:
            planner = planners[str(name)]
            players = [
                Registry(built_in_ancestor(world), supervised=supervised).methods([base])[0]
                for base, supervised in planner.starts_from
            ]
            yield planner(self.options.part(planner.options_type), cast(list[TurnByTurn], players))
        elif (
            isinstance(name, str) and name.partition(":")[0] == LOOKAHEAD and built_in_ancestor(world) in WITH_LOOKAHEAD
        ):
            base = name.partition(":")[2]
            for player in self._players(base or PRETRAINED):
                label = f"{LOOKAHEAD}:{player.label}" if base else LOOKAHEAD
                yield Lookahead(player, label, self.options.part(LookaheadOptions))
        elif isinstance(name, str) and name.partition(":")[0] == CENTRAL and built_in_ancestor(world) == "delivery":
            for player in self._players(name.partition(":")[2] or WITHOUT_A_RADIO):
                yield Central(player, name, Cadence(talk=(self.cadence or Cadence()).talk))
        elif name in self.dispatching and built_in_ancestor(world) == "schedule":
            yield self.dispatching[str(name)](self.options)
        elif name in rules:
            yield self._rule(rules[str(name)])
        elif name in shipped_names(built_in_ancestor(world)):
            weights = shipped(built_in_ancestor(world), str(name), self.plays_days, self.has_a_lossy_radio)
            # A pretrained policy keeps its own network, so only the settings of the cadence must agree with it.
            timing = {
                setting: value
                for setting, value in self.stated.items()
                if setting.partition(".")[0] in Cadence.model_fields
            }
            yield replace(self, stated=timing).policy(Checkpoint.load(weights), str(name))
        elif is_reference(name):
            yield self._rule(load_reference(str(name), Rule))
        elif str(name).lower().endswith(exported.SUFFIX) and Path(str(name)).is_file():
            graph = exported.ExportedPolicy(Path(str(name)), parent_of(self.world), self.options.part(RuleOptions))
            for setting in self.stated.keys() & Cadence.model_fields.keys():
                if (own := getattr(graph.cadence, setting)) != self.stated[setting]:
                    raise InputError(f"{name} was trained with {setting} {own!r}, not {self.stated[setting]!r}")
            graph.cadence = graph.cadence.model_copy(update={"talk": self._talk_of(graph.cadence)})
            yield graph
        elif (path := name.path if isinstance(name, Run) else Path(name)).exists():
            for update in self.checkpoints if self.checkpoints and path.is_dir() else [None]:
                is_counted = self.in_steps and update is not None
                method = self.policy(
                    checkpoint_after(Run(path), update or 0) if is_counted else find_checkpoint(path, update)
                )
                method.curve = Run(path).curve() if path.is_dir() else ()
                yield method
        else:
            known = [*rules, *planners, *shipped_names(built_in_ancestor(world))]
            known += [*self.dispatching] if built_in_ancestor(world) == "schedule" else []
            known += [LOOKAHEAD] if built_in_ancestor(world) in WITH_LOOKAHEAD else []
            known += [CENTRAL] if built_in_ancestor(world) == "delivery" else []
            raise InputError(
                f"{str(name)!r} is no run folder, no checkpoint and no method of the {world.name} world "
                f"({', '.join(known)})"
                + "".join(f"; did you mean {near!r}?" for near in get_close_matches(str(name), known, 1))
            )

    def _players(self, name: str) -> Iterator[TurnByTurn]:
        for method in self._find(name):
            if not isinstance(method, TurnByTurn):
                raise InputError(f"{LOOKAHEAD} and {CENTRAL} play a rule or a policy ahead, but {name} is a planner")
            yield method

    def _talk_of(self, trained: Cadence) -> Talk:
        """Returns a policy's `talk` settings with the user's on top. Any policy may be given other triggers."""
        stated = {name.partition(".")[2]: value for name, value in self.stated.items() if name.startswith("talk.")}
        return trained.talk.changed(Talk.model_validate(stated))

    def _rule(self, rule: Rule) -> Method:
        return RuleMethod(
            rule, self.cadence or world_type(self.world).default_cadence(), self.options.part(RuleOptions)
        )

    def policy(self, checkpoint: Checkpoint, label: str | None = None) -> Method:
        """Returns a checkpoint's policy as a method, after checking that the stated settings agree with it."""
        description, path, options = (
            checkpoint.description,
            checkpoint.path.absolute(),
            self.options.part(PolicyOptions),
        )
        require_same_world(checkpoint, self.world)
        asked = {name: value for name, value in self.stated.items() if not (name == "policy" and self._own_network)}
        cadence = cadence_for(checkpoint, asked, self.allow_mismatch)
        policy = checkpoint.policy(CodePermission(self._own_network, self.allow_code))
        cadence = cadence.model_copy(update={"talk": self._talk_of(policy.cadence)})
        if options.samples > 1 and options.decode == "greedy":
            raise InputError("--samples needs --decode sample: greedy plans are all the same")
        decode = "sample" if options.samples > 1 else options.decode or description.config.decode
        run = path.resolve().parents[1].name if path.parent.name in ("checkpoints", "snapshots") else path.stem
        step = description.progress.steps if self.in_steps else description.progress.update
        label = label or f"{run}@{step}"
        method = PolicyMethod(policy, label, cadence, options.model_copy(update={"decode": decode}), self.exact)
        method.origin, method.files, method.loaded_step = description, (path,), step
        return method
