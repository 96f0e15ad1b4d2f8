"""Muster decides which robots team up for which task, and when.

The names below are the public API. They load on first use, so importing Muster is instant. To read the code, begin with
`api/plans.py`, which plans one scenario, or with `api/runs.py`, which trains a policy.

The modules beside this one serve all layers: `arithmetic.py` has the tolerances, `progress.py` the notices and progress
bars, `interruption.py` the handling of signals, and `migration.py` the support for older file formats.
"""

import importlib
from typing import TYPE_CHECKING

_EXPORTS = {
    "api.agents": ("Agent",),
    "problems.delivery.field": ("RadioField",),
    "problems.delivery.radio": ("Radio",),
    "problems.delivery.readings": ("Move", "Reading", "Sighting"),
    "training.replay": ("Replay", "Transitions"),
    "api.compiling": ("compile",),
    "api.experiments": ("evaluate", "generate", "study"),
    "api.plans": ("check", "plan", "show"),
    "api.runs": ("curves", "export", "league", "train"),
    "api.serving": ("close", "serve"),
    "api.simulating": ("simulate",),
    "dispatch.snapshot": ("Snapshot",),
    "simulation.rehearsal": ("Rehearsal",),
    "evaluation.results": ("Evaluation",),
    "files.errors": ("InputError",),
    "files.settings": ("Settings",),
    "interop.conformance": ("check_world",),
    "api.live_deliveries": ("Dispatcher",),
    "dispatch.deliveries.fleet": ("DepotState", "FleetState", "RobotState", "TaskState"),
    "planning.budget": ("Progress",),
    "policies.hatt": ("Hatt",),
    "policies.network": ("Network",),
    "policies.policy": ("Policy",),
    "problems.delivery.scenario": ("DeliveryPlan", "DeliveryRobot", "DeliveryScenario", "DeliveryTask", "Depot"),
    "problems.grid.scenario": ("GridPlan", "GridRobot", "GridScenario", "GridTask"),
    "problems.reading.loading": ("load_scenario",),
    "problems.plan": ("Plan", "Verdict"),
    "problems.scenario": ("Scenario",),
    "problems.schedule.entries": ("Objective", "ScheduleRobot", "ScheduleTask"),
    "problems.schedule.rules.breaks": ("Break",),
    "problems.schedule.rules.lags": ("Lag",),
    "problems.schedule.plan": ("SchedulePlan",),
    "problems.schedule.visits": ("Charge", "Reload", "Rest", "Visit"),
    "problems.schedule.rules.batteries": ("Battery", "Charger"),
    "problems.schedule.rules.loads": ("ScheduleDepot",),
    "problems.schedule.rules.rota": ("Shift",),
    "problems.schedule.day.events": ("Event",),
    "api.live_day": ("LiveDay",),
    "problems.schedule.scenario": ("ScheduleScenario",),
    "runs.config": ("Config",),
    "runs.folder": ("Run", "load_policy", "save_policy"),
    "studies.results": ("Study",),
    "training.train": ("make_policy",),
    "training.trainer": ("Trainer",),
    "training.worlds": ("make_world",),
    "worlds.contract": ("Columns", "Layout", "Observation", "Outcome", "Rule", "State", "Turn"),
    "worlds.delivery.world": ("DeliveryWorld",),
    "worlds.grid.world": ("GridWorld",),
    "worlds.schedule.world": ("ScheduleWorld",),
    "worlds.source": ("Family",),
    "worlds.world": ("World",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:  # Type checkers cannot follow the table above. A test keeps these imports in step with it.
    from muster.api.agents import Agent as Agent
    from muster.api.compiling import compile as compile
    from muster.api.experiments import evaluate as evaluate, generate as generate, study as study
    from muster.api.live_day import LiveDay as LiveDay
    from muster.api.live_deliveries import Dispatcher as Dispatcher
    from muster.api.plans import check as check, plan as plan, show as show
    from muster.api.runs import curves as curves, export as export, league as league, train as train
    from muster.api.serving import close as close, serve as serve
    from muster.api.simulating import simulate as simulate
    from muster.dispatch.deliveries.fleet import (
        DepotState as DepotState,
        FleetState as FleetState,
        RobotState as RobotState,
        TaskState as TaskState,
    )
    from muster.dispatch.snapshot import Snapshot as Snapshot
    from muster.evaluation.results import Evaluation as Evaluation
    from muster.files.errors import InputError as InputError
    from muster.files.settings import Settings as Settings
    from muster.interop.conformance import check_world as check_world
    from muster.planning.budget import Progress as Progress
    from muster.policies.hatt import Hatt as Hatt
    from muster.policies.network import Network as Network
    from muster.policies.policy import Policy as Policy
    from muster.problems.delivery.field import RadioField as RadioField
    from muster.problems.delivery.radio import Radio as Radio
    from muster.problems.delivery.readings import Move as Move, Reading as Reading, Sighting as Sighting
    from muster.problems.delivery.scenario import (
        DeliveryPlan as DeliveryPlan,
        DeliveryRobot as DeliveryRobot,
        DeliveryScenario as DeliveryScenario,
        DeliveryTask as DeliveryTask,
        Depot as Depot,
    )
    from muster.problems.grid.scenario import (
        GridPlan as GridPlan,
        GridRobot as GridRobot,
        GridScenario as GridScenario,
        GridTask as GridTask,
    )
    from muster.problems.plan import Plan as Plan, Verdict as Verdict
    from muster.problems.reading.loading import load_scenario as load_scenario
    from muster.problems.scenario import Scenario as Scenario
    from muster.problems.schedule.day.events import Event as Event
    from muster.problems.schedule.entries import (
        Objective as Objective,
        ScheduleRobot as ScheduleRobot,
        ScheduleTask as ScheduleTask,
    )
    from muster.problems.schedule.plan import SchedulePlan as SchedulePlan
    from muster.problems.schedule.rules.batteries import Battery as Battery, Charger as Charger
    from muster.problems.schedule.rules.breaks import Break as Break
    from muster.problems.schedule.rules.lags import Lag as Lag
    from muster.problems.schedule.rules.loads import ScheduleDepot as ScheduleDepot
    from muster.problems.schedule.rules.rota import Shift as Shift
    from muster.problems.schedule.scenario import ScheduleScenario as ScheduleScenario
    from muster.problems.schedule.visits import Charge as Charge, Reload as Reload, Rest as Rest, Visit as Visit
    from muster.runs.config import Config as Config
    from muster.runs.folder import Run as Run, load_policy as load_policy, save_policy as save_policy
    from muster.simulation.rehearsal import Rehearsal as Rehearsal
    from muster.studies.results import Study as Study
    from muster.training.replay import Replay as Replay, Transitions as Transitions
    from muster.training.train import make_policy as make_policy
    from muster.training.trainer import Trainer as Trainer
    from muster.training.worlds import make_world as make_world
    from muster.worlds.contract import (
        Columns as Columns,
        Layout as Layout,
        Observation as Observation,
        Outcome as Outcome,
        Rule as Rule,
        State as State,
        Turn as Turn,
    )
    from muster.worlds.delivery.world import DeliveryWorld as DeliveryWorld
    from muster.worlds.grid.world import GridWorld as GridWorld
    from muster.worlds.schedule.world import ScheduleWorld as ScheduleWorld
    from muster.worlds.source import Family as Family
    from muster.worlds.world import World as World
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'muster' has no attribute {name!r}")
        return getattr(importlib.import_module(f"muster.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
