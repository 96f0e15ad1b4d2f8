"""Works out which field each column of a user's sheet stands for."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from muster.files.errors import InputError, brief, suggestion, unknown
from muster.files.schema import Invalid, Name, Schema
from muster.files.sheets import SheetFile, Table, column_name

AXES = {"xy": ("x", "y"), "latlon": ("lat", "lon")}
SYNONYMS = {"latitude": "lat", "longitude": "lon", "long": "lon", "lng": "lon"}
SYNONYMS |= {f"end_{word}": f"end_{axis}" for word, axis in SYNONYMS.items()} | {"notes": "note"}
# Several columns may fill each of these.
LISTS = ("skills", "needs", "after", "robots", "allowed", "barred", "breaks", "outages", "windows", "shifts", "note")
MAPPINGS = ("capacity", "pickup", "delivery", "durations", "uses", "battery")  # fields with columns such as `uses:dock`
SPANS = ("outages", "windows")
# These headers are common, and only look like misspelt fields.
COMMON_HEADERS = ("account", "country", "county", "state", "states", "change", "street")
LIKENESS, LIKENESS_BEFORE_COLON = 0.8, 0.7
BRACKETED = re.compile(r"(.+?)\s*[(\[\uff08]([^()\[\]]*)[)\]\uff09]", re.DOTALL)  # full-width brackets too


class Mapped(Schema):
    """The column that gives a field, and how to read its cells."""

    column: str = Field(
        description="The column's header. Letter case does not matter, and a unit in brackets may be left out."
    )
    unit: str | None = Field(
        default=None,
        description="The unit of the column's bare numbers, such as `h`. A header such as `Speed (km/h)` says so by "
        "itself. If the header's brackets hold no unit, write `unit: ''`.",
    )
    values: dict[str, Any] | None = Field(
        default=None,
        description="What each text in the column stands for, as in `{P1: 1000, Must: null}`. `null` means the "
        "field's default, and a text that is not listed is an error.",
    )


def _as_column(given: Any) -> Any:
    return given if isinstance(given, dict) else {"column": given}


class MappedSpan(Schema):
    """A break, an outage or a window whose parts have columns of their own."""

    name: Name | None = Field(
        default=None, description="The name of the break. By default it is made of the words that its headers share."
    )
    from_: Annotated[Mapped, Field(alias="from", description="The column of its start."), BeforeValidator(_as_column)]
    to: Annotated[Mapped, BeforeValidator(_as_column)] | None = Field(
        default=None, description="The column of its end."
    )
    duration: Annotated[Mapped, BeforeValidator(_as_column)] | None = Field(
        default=None, description="The column of a break's duration, beside `to` or in place of it."
    )

    @model_validator(mode="after")
    def _check_end(self) -> Self:
        if not (self.to or self.duration):
            raise Invalid("name the column of its end, as `to`, or of its `duration`")
        return self


def _as_mapped(given: Any) -> Any:
    is_a_span = isinstance(given, dict) and given.keys() & {"from", "to"}
    return MappedSpan.model_validate(given) if is_a_span else Mapped.model_validate(_as_column(given))


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


MappedColumns = Annotated[list[Annotated[Mapped | MappedSpan, BeforeValidator(_as_mapped)]], BeforeValidator(_as_list)]


class SheetSource(SheetFile):
    """Where a table comes from: a `file`, or in Python the `rows` of a DataFrame or of records."""

    rows: Any = Field(default=None, description="In Python, a DataFrame or a list of dicts, in place of a `file`.")
    columns: dict[str, MappedColumns] = Field(
        default_factory=dict,
        description="The header that stands for each field, as in `name: Work order`; a header that is a field's name "
        "needs no mapping. In place of a header you can give `{column: ..., unit: ..., values: ...}`, a list of "
        "headers that fill one list or note, or `{from: ..., to: ...}` for a break, an outage or a window. Any other "
        "column is kept in the entry's `note`.",
    )
    defaults: dict[str, Any] = Field(
        default_factory=dict,
        description="The value of a field for every row that has none of its own, as in `{speed: 50 km/h, position: "
        "yard}`.",
    )


@dataclass(frozen=True)
class Column:
    """One column of a sheet, with the field that it gives."""

    name: str  # its normalised header, which is the key of its cell in a row
    title: str
    field: str
    unit: str = ""
    values: dict[str, Any] | None = None
    is_mapped: bool = False
    is_extra: bool = False  # whether it is no field, and is kept as a note
    span: str = ""  # the name of the break or outage that it is a part of
    part: str = ""  # its part of that span: `release`, `deadline` or `duration`


def _parts(title: str) -> tuple[str, str]:
    """Splits a title such as `Speed (km/h)` into a name and a unit."""
    match = None if ":" in title.partition("(")[0].partition("[")[0] else BRACKETED.fullmatch(title)
    return (column_name(match[1]), match[2].strip()) if match else (column_name(title), "")


def _matches(wanted: str, titles: list[str]) -> list[str]:
    """Returns the titles that match the wanted one, which may leave out a unit in brackets."""
    exact = [title for title in titles if column_name(title) == column_name(wanted)]
    return exact or [title for title in titles if _parts(title)[0] == column_name(wanted)]


@dataclass(frozen=True)
class Vocabulary:
    """The columns that one table of a scenario can have."""

    key: ClassVar[str] = "name"  # the column by which the header is recognised
    fields: Collection[str]  # the fields of the table's entries
    source: SheetSource = field(default_factory=SheetSource)

    @property
    def skill_field(self) -> str | None:
        return next((name for name in ("skills", "needs") if name in self.fields), None)

    @property
    def accepted(self) -> list[str]:
        axes = [axis for pair in AXES.values() for axis in pair]
        return [*self.fields, *axes, *(f"end_{axis}" for axis in axes if "end" in self.fields)]

    def field_for(self, name: str) -> str | None:
        """Returns the field that a column's name stands for, or None. A job's `skills` are its `needs`."""
        prefix, colon, skill = name.partition(":")
        if prefix in ("skill", "skills") or (prefix in ("need", "needs") and self.skill_field == "needs"):
            return self.skill_field and self.skill_field + colon + skill
        if colon and prefix in MAPPINGS and prefix in self.fields:
            return name
        name = SYNONYMS.get(name, name)
        return name if name in self.accepted else None

    @property
    def name_title(self) -> str:
        mapped = (each for key, given in self.source.columns.items() if column_name(key) == self.key for each in given)
        return next((each.column for each in mapped if isinstance(each, Mapped)), self.key)

    def header_of(self, titles: list[str]) -> list[str] | None:
        is_header = _matches(self.name_title, titles) and sum(map(bool, titles)) > 1
        return [*map(column_name, titles)] if is_header else None

    def columns(self, table: Table, place: str) -> list[Column]:
        """Returns all columns of a table with their fields. `place` says where the mapping stands, for errors."""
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

    def defaults(self, place: str) -> dict[str, Any]:
        """Returns the source's `defaults`, by field."""
        given = self.source.defaults.items()
        return {self._field_named(key, "`field: value`", place): value for key, value in given if value is not None}

    def _field_named(self, key: str, form: str, place: str) -> str:
        if not (target := self.field_for(column_name(key))):
            raise InputError(f"{place}: each is {form}, but found an {unknown('field', key, self.accepted)}")
        return target

    def _mapped(self, table: Table, place: str) -> Iterator[Column]:
        for key, given in self.source.columns.items():
            target = self._field_named(key, "`field: header`", place)
            for each in given:
                if isinstance(each, Mapped):
                    yield _found(each, target, table)
                elif target == "breaks" or (target in SPANS and not each.duration):
                    yield from _span_columns(each, target, table)
                else:
                    raise InputError(
                        f"{place}: only breaks, outages and windows take `from` and `to`, and only breaks `duration`"
                    )

    def _unmapped(self, column: Column, taken: Collection[str], place: str) -> Column:
        name, unit = _parts(column.title)
        if (target := self.field_for(name)) and target not in taken:
            return replace(column, field=target, unit=unit)
        if not target and (meant := self._misspelt(name, taken)):
            keep = f"To keep it as a note, map it so: columns: {{note: {column.title}}}"
            raise InputError(f"{place}: unknown column {brief(column.title)}; {suggestion(meant, [meant])} {keep}")
        return replace(column, is_extra=True)

    def _misspelt(self, name: str, taken: Collection[str]) -> str | None:
        """Returns the field that a column's name seems to be a misspelling of, or None."""
        prefix, colon, _ = name.partition(":")
        if colon:
            words = ["skill", "skills", "need", "needs"] if self.skill_field else []
            words += [word for word in MAPPINGS if word in self.fields]
        else:
            words = [word for word in (*self.accepted, *SYNONYMS, "skills") if self.field_for(word)]
            words = [
                word for word in words if self.field_for(word) not in (*taken, "note") and name not in COMMON_HEADERS
            ]
        near = difflib.get_close_matches(prefix, words, n=1, cutoff=LIKENESS_BEFORE_COLON if colon else LIKENESS)
        near += [word for word in words if sorted(word) == sorted(prefix)]  # with two letters swapped
        if not near:
            return None
        if colon and near[0] in MAPPINGS:
            return f"{near[0]}:"
        return f"{str(self.skill_field).removesuffix('s')}:" if colon else near[0]


def _found(mapped: Mapped, target: str, table: Table) -> Column:
    if len(titles := _matches(mapped.column, table.titles)) != 1:
        problem = unknown("column", mapped.column, [title for title in table.titles if title])
        several = f"{mapped.column!r} could be any of {', '.join(map(repr, titles))}"
        raise InputError(f"{table.place}: for `{target}`, {several if titles else problem}")
    unit = _parts(titles[0])[1] if mapped.unit is None else mapped.unit
    return Column(column_name(titles[0]), titles[0], target, unit, mapped.values, is_mapped=True)


def _span_columns(span: MappedSpan, target: str, table: Table) -> list[Column]:
    """Returns the columns of a span. One without a name is called by the words that its headers share."""
    parts = {"release": span.from_, "deadline": span.to, "duration": span.duration}
    columns = [replace(_found(each, target, table), part=part) for part, each in parts.items() if each]
    words = [re.split(r"[\s_]+", column.title) for column in columns]
    shared = " ".join(word for word in words[0] if all(word in each for each in words) and word[:1].isalnum())
    return [replace(column, span=span.name or shared or columns[0].title) for column in columns]
