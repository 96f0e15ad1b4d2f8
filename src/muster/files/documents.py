"""Reads YAML and JSON files as plain data that remembers where each part came from."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from muster.files.errors import InputError, brief

MAX_BYTES = 64 * 2**20
MAX_YAML_VALUES = 500_000
MAX_DEPTH = 32
SUFFIXES = (".yaml", ".yml", ".json")
ENCODINGS = ["utf-8", "windows-1252"]  # what Excel saves in, beside UTF-16, which its byte order mark shows
NULLS = ("", "~", "null", "Null", "NULL")
YAML_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")

Location = tuple[str | int, ...]


@dataclass
class Document:
    """Data to validate. `places` maps a location in it to words such as "fleet.csv, line 4"."""

    data: dict[str, Any]
    origin: str
    places: dict[Location, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)  # the files that the data was read from
    task_sheet: Any = None  # the user's own columns and cells, if the tasks are in a sheet

    def place(self, location: Location) -> str:
        """Returns the nearest known place at or above a location."""
        for length in range(len(location), 0, -1):
            if location[:length] in self.places:
                return self.places[location[:length]]
        return self.origin


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    from bs4 import UnicodeDammit  # takes a while to import

    if not (content := read_bytes(path)):
        return ""
    try:
        read = UnicodeDammit(content.decode(encoding).encode() if encoding else content, user_encodings=ENCODINGS)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read in its `encoding`, {brief(encoding)}: {error}") from None
    is_known = (read.original_encoding or "utf").startswith(("utf", *ENCODINGS))
    if not is_known or read.contains_replacement_characters:
        raise InputError(
            f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save the file as UTF-8, or state its `encoding`"
        )
    return re.sub("\r\n?", "\n", read.unicode_markup or "").removeprefix("\N{BYTE ORDER MARK}")


def read_document(path: Path, suffix: str | None = None) -> Document:
    """Reads a YAML or JSON file. A `suffix`, if given, sets the format in place of the file's own suffix."""
    suffix = suffix or path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: expected a file that ends in {', '.join(SUFFIXES)}")
    text = read_text(path)
    places: dict[Location, str] = {}
    if suffix == ".json":
        data = _parse_json(text, path)
    else:
        data, places = parse_yaml(text, str(path))
    if not isinstance(data, dict):
        found = "an empty file" if data is None else brief(data)
        raise InputError(f"{path}: expected keys with values at the top, found {found}")
    return Document(data, str(path), places, [path])


def _parse_json(text: str, path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"the key {key!r} appears twice in {brief(mapping)}")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=unique)
    except RecursionError:
        raise InputError(f"{path}: nested deeper than the limit of {MAX_DEPTH} levels") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def parse_yaml(text: str, origin: str) -> tuple[Any, dict[Location, str]]:
    """Returns the data, and the place of each location in it.

    Every scalar but null stays text, which the schema converts later. So a robot called `007` or `no` keeps its name.
    """
    try:
        reader = _YamlReader(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), text, origin)
        return reader.read(), reader.places
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = " ".join(filter(None, [error.problem, error.context]))
        raise InputError(f"{origin}, line {line}: not valid YAML: {problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}") from None


class _YamlReader:
    """Builds data from parser events, so that limits apply before an alias bomb is expanded."""

    def __init__(self, events: Iterator[Any], text: str, origin: str) -> None:
        self.events, self.origin = events, origin
        self.lines = YAML_LINE_BREAK.split(text)
        self.places: dict[Location, str] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def read(self) -> Any:
        roots = (self.value(event, ()) for event in self.events if isinstance(event, yaml.NodeEvent))
        documents = [root for root in roots if root is not None]
        if len(documents) > 1:
            raise InputError(f"{self.origin}: found {len(documents)} YAML documents; expected one")
        return documents[0] if documents else None

    def value(self, event: Any, location: Location) -> Any:
        place = self.places[location] = f"{self.origin}, line {event.start_mark.line + 1}"
        if len(location) > MAX_DEPTH:
            raise InputError(f"{place}: nested deeper than the limit of {MAX_DEPTH} levels")
        size_before = self.size
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"{place}: the alias *{event.anchor} has no complete anchor before it")
            value, size = self.anchors[str(event.anchor)]
            self.grow(size, place)
            return value
        self.grow(1, place)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, (*location, index)) for index, item in enumerate(self.children())]
        else:
            value = self.mapping(location)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def mapping(self, location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self.children():
            place = f"{self.origin}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(f"{place}: a key must be plain text")
            if key.value in mapping:
                raise InputError(f"{place}: the key {key.value!r} appears twice")
            mapping[key.value] = self.value(next(self.events), (*location, key.value))
            self.places[*location, key.value] = place
            if mapping[key.value] is None and not self.has_colon(key):
                raise InputError(
                    f"{place}: {brief(key.value)} has no value. Write `key: value`, with a space after the colon "
                    "and a point in a decimal number"
                )
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self.places[*location, '<<']}: `<<` merges mappings, found {brief(defaults)}")
            mapping = defaults | mapping
        return mapping

    def has_colon(self, key: Any) -> bool:
        """Whether a colon follows the key.

        YAML reads `{lift:2}` as the key "lift:2" without a value, and `{lift: 1,5}` as two keys.
        """
        return self.lines[key.end_mark.line][key.end_mark.column :].lstrip().startswith(":")

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def grow(self, values: int, place: str) -> None:
        self.size += values
        if self.size > MAX_YAML_VALUES:
            raise InputError(f"{place}: more than the limit of {MAX_YAML_VALUES:,} values, counting aliases")
