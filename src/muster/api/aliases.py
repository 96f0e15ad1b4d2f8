"""The types that the API's arguments accept. On the command line, each is a name or a path."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from muster.methods.registry import MethodLike
from muster.planning.budget import Stop
from muster.problems.reading.loading import ScenarioLike, Scenarios
from muster.problems.reading.logs import EventsLike
from muster.problems.reading.plan_files import PlanLike
from muster.runs.checkpoint import LoadedPolicy
from muster.runs.config import ConfigLike
from muster.runs.folder import Run
from muster.worlds.world import World

__all__ = ["ConfigLike", "EventsLike", "MethodLike", "PlanLike", "ScenarioLike", "Scenarios", "Stop"]

PathLike = str | Path
RunLike = str | Path | Run
PolicyLike = RunLike | LoadedPolicy
WorldLike = str | type[World]
Methods = MethodLike | Sequence[MethodLike]
DesignLike = str | Path | Mapping[str, Any]
NetworkLike = str | type
Runs = RunLike | Sequence[RunLike]
