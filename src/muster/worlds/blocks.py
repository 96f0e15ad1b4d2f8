"""How a world declares its columns: in blocks, with the meaning of each column beside its name.

A block is a named tuple whose fields are `Annotated[float, "meaning"]`, or a `PerSkill`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from muster.worlds.contract import Columns


@dataclass(frozen=True)
class PerSkill:
    """A column for each skill, whose name follows the colon."""

    name: str
    meaning: str


class Group(NamedTuple):
    """The blocks that a method can ask for together, for each table."""

    ego: tuple[Any, ...] = ()
    others: tuple[Any, ...] = ()
    tasks: tuple[Any, ...] = ()


def meanings(*blocks: Any) -> dict[str, str]:
    """By column, in order. A field that would be a keyword ends in an underscore."""
    found = {}
    for block in blocks:
        if isinstance(block, PerSkill):
            found[block.name] = block.meaning
        else:
            found |= {name.removesuffix("_"): hint.__metadata__[0] for name, hint in block.__annotations__.items()}
    return found


def columns_of(groups: Mapping[str, Group]) -> dict[str, Columns]:
    return {
        name: Columns(**{table: tuple(meanings(*blocks)) for table, blocks in group._asdict().items()})
        for name, group in groups.items()
    }
