"""Writes the generated pages of the manual's reference. `make docs` runs this, and a test keeps the pages current."""

import inspect
from pathlib import Path

import columns
import fields
import signatures

import muster
from muster import interop, selfplay
from muster.cli.app import COMMANDS
from muster.dispatch import lines
from muster.dispatch.deliveries import lines as delivery_lines
from muster.files.writing import json_text
from muster.problems.schedule.day.events import MEANINGS
from muster.studies.design import Design

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTE = "<!-- `make docs` writes this page from the code. -->\n\n"
WORLDS = (muster.ScheduleWorld, muster.DeliveryWorld, muster.GridWorld)
MODELS = {
    "scenarios.md": {
        "Schedules": [muster.ScheduleScenario],
        "Deliveries": [muster.DeliveryScenario],
        "The grid": [muster.GridScenario],
    },
    "events.md": {"Fields of an event": [muster.Event], "Answer": [lines.Reply]},
    "plans.md": {
        "Schedules": [muster.SchedulePlan],
        "Deliveries": [muster.DeliveryPlan],
        "The grid": [muster.GridPlan],
    },
    "settings.md": {
        "Training": [muster.Config],
        "Families": [world.family_type for world in WORLDS],
        "Studies": [Design],
    },
}
INTRODUCTIONS = {
    "scenarios.md": """# Scenarios

These are the fields of a scenario's YAML or JSON, and the columns of [its sheets](../guides/spreadsheets.md). A time, a
duration or a length is a number in the scenario's units, or
[text such as `8:15` or `45 min`](../guides/spreadsheets.md#clock-times-and-units).""",
    "plans.md": """# Plans

These are the fields of a plan's JSON. It also has [the metrics of its world](worlds.md).""",
    "events.md": """# Events and answers

An event says what has happened. You write events in [a log](../guides/replanning.md), or send them to
[the dispatcher](../guides/dispatcher.md), which gives an answer for each line.

## Kinds of event

| `event` | Meaning |
| --- | --- |
"""
    + "\n".join(f"| `{kind}` | {fields.cell(meaning)} |" for kind, meaning in MEANINGS.items()),
    "settings.md": """# Settings

Each setting has a place in a config's YAML, and a dotted flag such as `--mappo.learning_rate 0.01`. The settings of a
family stand under `env`. [Presets](methods.md#presets) replace some of the defaults that are shown here.""",
}


def commands():
    introduction = """# Commands

Each command is also [a function](python.md) of the same name. Those that train, evaluate, generate or plan also take
[settings](settings.md) as dotted flags."""
    return "\n\n".join([introduction, *map(signatures.command, COMMANDS)])


def python_api(pages_of_models):
    parts = [
        "# The Python API",
        "These names are public, and all others may change. A function that is also [a command](commands.md) takes "
        'that command\'s flags as keyword arguments, and settings such as `env={"robots": 32}`.',
    ]
    for module in (muster, interop, selfplay):
        things = {name: getattr(module, name) for name in module.__all__}
        public = [thing for thing in things.values() if inspect.isclass(thing)]
        parts.append(f"## The module {module.__name__}")
        for name in sorted(things, key=lambda name: (name[0].isupper(), name)):
            parts.append(signatures.entry(name, things[name], public, pages_of_models))
    return "\n\n".join(parts)


def pages():
    """The text of each file, by its name."""
    texts, homes = fields.pages_of(MODELS)
    made = {name: f"{INTRODUCTIONS[name]}\n\n{text}" for name, text in texts.items()}
    made |= {"commands.md": commands(), "python.md": python_api(homes), "columns.md": columns.page().rstrip()}
    schemas = {"live-day.schema.json": lines.json_schema(), "dispatch.schema.json": delivery_lines.json_schema()}
    return {name: f"{NOTE}{text}\n" for name, text in made.items()} | {
        name: json_text(each) for name, each in schemas.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text)
