"""The manual's page of feature columns. `make docs` writes it."""

from collections.abc import Iterator, Mapping
from typing import Any

from muster.kernels.compiled import CEILING
from muster.worlds.blocks import Group, meanings
from muster.worlds.delivery import columns as delivery
from muster.worlds.delivery.radio.sending import GateInputs
from muster.worlds.grid import columns as grid
from muster.worlds.schedule import columns as schedule
from muster.worlds.schedule.day import columns as days

INTRODUCTION = f"""# Feature columns

A robot that decides sees three tables: `ego` for itself ("I"), `others` with a row for each robot, and `tasks` with
a row for each choice.
A policy reads some groups of columns, which `policy.layout.columns` and an [ONNX file's](../guides/other-tools.md#onnx)
metadata name in order.
A column that could grow without bound is cut off at {CEILING:g} either way. Skills are in typical levels: the mean
level of the robots
that have that skill. A name that ends in a colon stands for a column for each skill.
"""
DELIVERY_UNITS = """A *cargo* is the mean capacity. A *trip* is the mean time to fill up, and to go at the mean
speed from a task that has been released to its nearest depot.
A *length* is a trip at the mean speed. A row's *members* are the other robots of my fleet that aim at it."""
SCHEDULE_UNITS = """A *length* is a typical distance between places. The unit of time is the mean of a task's
duration and of the time for a length, and times count from when I am free.
A skill's *horizon* is an estimate of when its holders would finish all the work that needs it."""
DAY_UNITS = """These are for schedules that are played as time goes on. All units come from the tasks that have come in
so far. A *length* is their mean distance from the robots' starts. The unit of time is the mean of their duration and of
the time for a length. A *value* is their mean prize or, without prizes, four times the cost of a length and of a unit
of time."""
GRID_UNITS = """A *view* is the number of cells that a robot sees in each direction, and a step may be diagonal.
The *pull* of some things is their mean offset from me, in views, and is damped where they are few."""


def page() -> str:
    parts = [INTRODUCTION, *_world("Delivery", DELIVERY_UNITS, delivery.BLOCKS)]
    parts += _gate("Delivery", delivery.Reconfiguration)
    parts += _gate("Delivery", GateInputs, "the inputs of a send gate, in the order of its weights")
    parts += _world("Schedule", SCHEDULE_UNITS, schedule.BLOCKS)
    parts += [*_world("Days", DAY_UNITS, days.BLOCKS), *_gate("Days", days.Reconfiguration)]
    parts += _world("Grid", GRID_UNITS, grid.BLOCKS)
    return "\n".join(parts)


def _gate(title: str, block: Any, what: str = "`reconfiguration`, which a gate reads") -> Iterator[str]:
    yield f"### {title}: {what}\n\n| Column | Meaning |\n| --- | --- |"
    yield from (f"| `{name}` | {meaning} |" for name, meaning in meanings(block).items())
    yield ""


def _world(title: str, units: str, groups: Mapping[str, Group]) -> Iterator[str]:
    yield f"## {title}\n\n{units}\n"
    yield f"### {title}: robots\n\n| Column | Group | Tables | Meaning |\n| --- | --- | --- | --- |"
    for name, group in groups.items():
        tables = {"`ego`": meanings(*group.ego), "`others`": meanings(*group.others)}
        for column, meaning in meanings(*group.ego, *group.others).items():
            found_in = ", ".join(table for table, columns in tables.items() if column in columns)
            yield f"| `{column}` | {name} | {found_in} | {meaning} |"
    yield f"\n### {title}: `tasks`\n\n| Column | Group | Meaning |\n| --- | --- | --- |"
    for name, group in groups.items():
        yield from (f"| `{column}` | {name} | {meaning} |" for column, meaning in meanings(*group.tasks).items())
    yield ""
