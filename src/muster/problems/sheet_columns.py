"""Which field each column of a user's sheet stands for."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from muster.files.errors import InputError, brief, suggestion, unknown
from muster.files.schema import Schema
from muster.files.sheets import Table, column_name

AXES = {"xy": ("x", "y"), "latlon": ("lat", "lon")}
SYNONYMS = {"latitude": "lat", "longitude": "lon", "long": "lon", "lng": "lon"}
SYNONYMS |= {f"end_{word}": f"end_{axis}" for word, axis in SYNONYMS.items()} | {"notes": "note"}
LISTS = ("skills", "needs", "after", "robots", "breaks", "outages", "note")  # which several columns may fill
# Common headers that only look like a misspelt field.
EVERYDAY = ("account", "country", "county", "state", "states", "change", "street")
LIKENESS, LIKENESS_BEFORE_COLON = 0.8, 0.7
BRACKETED = re.compile(r"(.+?)\s*[(\[\uff08]([^()\[\]]*)[)\]\uff09]", re.DOTALL)  # full-width brackets too


class Mapped(Schema):
    column: str
    unit: str | None = None
    values: dict[str, Any] | None = None  # what each text in the column stands for


def _as_mapped(given: Any) -> Any:
    entries = given if isinstance(given, list | tuple) else [given]
    return [each if isinstance(each, dict) else {"column": each} for each in entries]


class SheetSource(Schema):
    """Where a table comes from: a `file`, or in Python the `rows` of a DataFrame or of records."""

    file: Any = None
    rows: Any = None
    sheet: str | None = None
    columns: dict[str, Annotated[list[Mapped], BeforeValidator(_as_mapped)]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Column:
    name: str  # in the sheet's rows
    title: str
    field: str
    unit: str = ""
    values: dict[str, Any] | None = None
    is_mapped: bool = False
    is_extra: bool = False  # it is no field, and is kept as a note


def _parts(title: str) -> tuple[str, str]:
    """`Speed (km/h)` as a name and a unit."""
    match = None if ":" in title.partition("(")[0].partition("[")[0] else BRACKETED.fullmatch(title)
    return (column_name(match[1]), match[2].strip()) if match else (column_name(title), "")


def _matches(wanted: str, titles: list[str]) -> list[str]:
    """A unit in brackets may be left out."""
    exact = [title for title in titles if column_name(title) == column_name(wanted)]
    return exact or [title for title in titles if _parts(title)[0] == column_name(wanted)]


@dataclass(frozen=True)
class Vocabulary:
    """The columns that one table of a scenario can have."""

    fields: Collection[str]  # of its entries
    source: SheetSource = field(default_factory=SheetSource)

    @property
    def skill_field(self) -> str | None:
        return next((name for name in ("skills", "needs") if name in self.fields), None)

    @property
    def accepted(self) -> list[str]:
        axes = [axis for pair in AXES.values() for axis in pair]
        return [*self.fields, *axes, *(f"end_{axis}" for axis in axes if "end" in self.fields)]

    def field_for(self, name: str) -> str | None:
        """A job's skills are its needs."""
        prefix, colon, skill = name.partition(":")
        if prefix in ("skill", "skills") or (prefix in ("need", "needs") and self.skill_field == "needs"):
            return self.skill_field and self.skill_field + colon + skill
        name = SYNONYMS.get(name, name)
        return name if name in self.accepted else None

    @property
    def name_title(self) -> str:
        mapped = (given[0].column for key, given in self.source.columns.items() if column_name(key) == "name" and given)
        return next(mapped, "name")

    def header_of(self, titles: list[str]) -> list[str] | None:
        is_header = _matches(self.name_title, titles) and sum(map(bool, titles)) > 1
        return [*map(column_name, titles)] if is_header else None

    def columns(self, table: Table, place: str) -> list[Column]:
        """`place` is that of the mapping."""
        found = list(self._mapped(table, place))
        used, taken = {each.name for each in found}, {each.field for each in found} - {*LISTS}
        for name, title in zip(table.header, table.titles):
            if name and name not in used:
                found.append(self._unmapped(Column(name, title, "note"), taken, table.place))
        for index, column in enumerate(found):
            for twin in (each for each in found[:index] if each.field == column.field not in LISTS):
                both = f"the columns {brief(twin.title)} and {brief(column.title)} both give `{column.field}`"
                raise InputError(f"{table.place}: {both}; keep one")
        return found

    def _mapped(self, table: Table, place: str) -> Iterator[Column]:
        for key, given in self.source.columns.items():
            if not (target := self.field_for(column_name(key))):
                raise InputError(
                    f"{place}: each is `field: header`, but found an {unknown('field', key, self.accepted)}"
                )
            for each in given:
                if len(titles := _matches(each.column, table.titles)) != 1:
                    problem = unknown("column", each.column, [title for title in table.titles if title])
                    several = f"{each.column!r} could be any of {', '.join(map(repr, titles))}"
                    raise InputError(f"{table.place}: for `{key}`, {several if titles else problem}")
                unit = _parts(titles[0])[1] if each.unit is None else each.unit
                yield Column(column_name(titles[0]), titles[0], target, unit, each.values, is_mapped=True)

    def _unmapped(self, column: Column, taken: Collection[str], place: str) -> Column:
        name, unit = _parts(column.title)
        if (target := self.field_for(name)) and target not in taken:
            return replace(column, field=target, unit=unit)
        if not target and (meant := self._misspelt(name, taken)):
            keep = f"To keep it as a note, map it so: columns: {{note: {column.title}}}"
            raise InputError(f"{place}: unknown column {brief(column.title)}; {suggestion(meant, [meant])} {keep}")
        return replace(column, is_extra=True)

    def _misspelt(self, name: str, taken: Collection[str]) -> str | None:
        prefix, colon, _ = name.partition(":")
        if colon:
            words = ["skill", "skills", "need", "needs"] if self.skill_field else []
        else:
            words = [word for word in (*self.accepted, *SYNONYMS, "skills") if self.field_for(word)]
            words = [word for word in words if self.field_for(word) not in (*taken, "note") and name not in EVERYDAY]
        near = difflib.get_close_matches(prefix, words, n=1, cutoff=LIKENESS_BEFORE_COLON if colon else LIKENESS)
        near += [word for word in words if sorted(word) == sorted(prefix)]  # with two letters swapped
        if not near:
            return None
        return f"{str(self.skill_field).removesuffix('s')}:" if colon else near[0]
