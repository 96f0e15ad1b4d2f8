"""Finds a world by name. Its kernels are imported only then."""

import importlib

from muster.files.errors import InputError, unknown
from muster.worlds.world import World

BUILT_IN = {
    "delivery": "muster.worlds.delivery.world:DeliveryWorld",
    "schedule": "muster.worlds.schedule.world:ScheduleWorld",
    "grid": "muster.worlds.grid.world:GridWorld",
}


def world_type(name: str) -> type[World]:
    if name not in BUILT_IN:
        raise InputError(unknown("world", name, BUILT_IN))
    module, _, attribute = BUILT_IN[name].partition(":")
    return getattr(importlib.import_module(module), attribute)
