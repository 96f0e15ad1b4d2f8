"""Reads the scenario files of HeteroMRTA."""

from pathlib import Path
from typing import Any

from muster.files.documents import Document
from muster.files.errors import InputError

HETEROMRTA_FILE = "config.json"
HETEROMRTA_SPEED = 0.2


def is_heteromrta(document: Document) -> bool:
    return "world" not in document.data and isinstance(document.data.get("robots"), dict)


def from_heteromrta(document: Document, path: Path) -> Document:
    """Converts an instance to a schedule. The files are all called config.json, so it is named after its folder."""

    def entries(table: str, prefix: str, place: str, levels: str) -> list[dict[str, Any]]:
        return [
            {
                "name": f"{prefix}{key}",
                "position": [entry[place]["x"], entry[place]["y"]],
                levels: {f"s{skill}": level for skill, level in entry["skillset"].items()},
            }
            | ({"speed": HETEROMRTA_SPEED} if table == "robots" else {"duration": entry["duration"]})
            for key, entry in document.data[table].items()
        ]

    try:
        robots, tasks = entries("robots", "r", "pose", "skills"), entries("tasks", "t", "pos", "needs")
    except (KeyError, TypeError, AttributeError) as error:
        problem = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path}: it has no `world`, so it was read as a HeteroMRTA instance, but {problem}. Robots need "
            "`pose` and `skillset`, and tasks `pos`, `skillset` and `duration`"
        ) from None
    name = path.resolve().parent.name if path.name == HETEROMRTA_FILE else path.stem
    data = {"world": "schedule", "name": name, "robots": robots, "tasks": tasks}
    return Document(data, document.origin, files=document.files)
