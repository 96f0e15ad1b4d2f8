"""Muster decides which robots team up for which task, and when.

The names below are the public API. They load on first use, so importing Muster is instant.
"""

import importlib
from typing import Any

_EXPORTS = {
    "evaluation.plans": ("check", "generate", "plan"),
    "evaluation.results": ("Evaluation",),
    "evaluation.worlds": ("make_world",),
    "files.errors": ("InputError",),
    "interop.conformance": ("check_world",),
    "interop.dispatcher": ("Dispatcher",),
    "interop.export": ("export",),
    "interop.fleet": ("DepotState", "FleetState", "RobotState", "TaskState"),
    "report.comparison": ("evaluate",),
    "report.show": ("show",),
    "runs.config": ("Config",),
    "runs.folder": ("Run", "load_policy"),
    "selfplay.league": ("league",),
    "studies.results": ("Study",),
    "studies.study": ("study",),
    "training.train": ("train",),
    "worlds.contract": ("Columns", "Layout", "Observation", "Outcome", "Rule", "State", "Turn"),
    "worlds.loading": ("load_scenario",),
    "worlds.scenario": ("Plan", "Scenario", "Verdict"),
    "worlds.world": ("Family", "World"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'muster' has no attribute {name!r}")
    return getattr(importlib.import_module(f"muster.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
