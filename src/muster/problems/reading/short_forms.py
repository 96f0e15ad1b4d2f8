"""Parses skills, amounts, lags, breaks, shifts and spans that are written in one cell. Bad text raises ValueError."""

import re
from collections import Counter
from typing import Any

from muster.files.errors import brief
from muster.files.quantities import ends_of, is_bare

SKILL_SEPARATOR = re.compile(r"[|;\n]|(?<!\d),|,(?!\d)")  # a comma between digits separates nothing
# This matches after the end of a span. A comma between digits is a decimal one, unless a clock time follows.
SPAN_SEPARATOR = re.compile(
    r"[|;\n]|(?:(?<=\d)|(?<=\d[dh])|(?<=[ap]m)|(?<=min))\s*(?:,(?!\d)|,(?=\d+[:-])|&|/|\band\b)", re.IGNORECASE
)


def items(cell: Any) -> list[Any]:
    """Splits a cell at each `|`. A list stays as it is."""
    if isinstance(cell, str):
        return [item.strip() for item in cell.split("|") if item.strip()]
    return list(cell) if isinstance(cell, list | tuple) else [cell]


def spans(cell: Any) -> list[Any]:
    """Splits a cell of breaks or outages, which people also separate by commas, `&`, `/` or `and`."""
    found = []
    for item in items(cell):
        found += items(SPAN_SEPARATOR.sub("|", item)) if isinstance(item, str) else [item]
    return found


def skills(cell: Any) -> list[tuple[str, Any]]:
    """Reads `climb|lift=2`. A skill without a level has 1."""
    if isinstance(cell, dict):
        return [*cell.items()]
    written = SKILL_SEPARATOR.split(cell) if isinstance(cell, str) else map(str, cell)
    parts = [re.split("[=:]", item, maxsplit=1) for item in written if item.strip()]
    for name, *level in parts:
        if is_bare(name) and not level:
            raise ValueError(f"found {brief(cell)}; expected the names of skills, as in climb|lift=2")
    return [(name.strip(), level[0].strip() if level else "1") for name, *level in parts]


def by_name(cell: Any) -> Any:
    """Reads `totes=2|boxes=1`. A cell without `=` stays as it is."""
    if not isinstance(cell, str) or "=" not in cell:
        return cell
    parts = [item.partition("=") for item in SKILL_SEPARATOR.split(cell) if item.strip()]
    named = {name.strip(): value.strip() for name, _, value in parts}
    if len(named) < len(parts) or not all(named.values()):
        raise ValueError(f"found {brief(cell)}; expected each name once, with its number, as in totes=2|boxes=1")
    return named


def counts(cell: Any) -> Any:
    """Reads the resources in `dock|crane=2`. One without a number has 1."""
    return dict(skills(cell)) if isinstance(cell, str) else cell


def battery(cell: Any) -> Any:
    """Reads `45 min`, or `100 reserve=10 per_distance=0.02`."""
    if not isinstance(cell, str):
        return cell
    capacity, settings = _with_settings(cell.replace("|", " "))
    return ({"capacity": capacity} if capacity.strip() else {}) | settings


def shifts(cell: Any) -> list[Any]:
    """Reads `06:00-14:00 days=5`."""
    found = items(cell)
    for index, item in enumerate(found):
        if isinstance(item, str):
            span, settings = _with_settings(item)
            if not (ends := ends_of(span.strip())):
                raise ValueError(f"found {brief(item)}; expected a shift such as 06:00-14:00 or 06:00-14:00 days=5")
            found[index] = {"available_from": ends[0], "available_until": ends[1]} | settings
    return found


def windows(cell: Any) -> list[Any]:
    """Reads spans of time. One window may stand without a list around it."""
    is_one = not isinstance(cell, str) and len(cell) == 2 and not any(map(_is_a_span, cell))
    return [cell] if is_one else outages(cell)


def _is_a_span(item: Any) -> bool:
    return isinstance(item, list | tuple) or (isinstance(item, str) and bool(ends_of(item)))


def _with_settings(item: str) -> tuple[str, dict[str, str]]:
    name, *settings = re.split(r"(?:^|\s+)([A-Za-z_]+)\s*=\s*", item)
    return name, {setting.lower(): value.strip() for setting, value in zip(settings[::2], settings[1::2])}


def lag(item: Any) -> Any:
    """Reads `primer min=60 max=90`. A name alone stays as it is."""
    name, settings = _with_settings(item) if isinstance(item, str) else ("", {})
    return {"task": name} | settings if name and settings else item


def breaks(cell: Any) -> list[Any]:
    """Reads a list of breaks. The end of a span is kept under `deadline` until `close_span` gets it as a number."""
    found, uses = spans(cell), Counter[str]()
    for index, item in enumerate(found):
        if isinstance(item, str):
            found[index] = pause = _break(item)
            uses[name := pause["name"]] += 1
            pause["name"] = name if uses[name] == 1 else f"{name} {uses[name]}"
    return found


def _break(item: str) -> dict[str, str]:
    """Reads `lunch 12:00-12:30`, `lunch 11:30-13:30 duration=30` or `lunch duration=30 latest_start=810`."""
    words, settings = _with_settings(item)
    for word in re.finditer(r"(?<!\S)\d", words[:300]):
        if ends := ends_of(words[word.start() :]):
            if both := settings.keys() & {"release", "latest_start", "deadline"}:
                raise ValueError(f"{brief(item)} has both a span and a `{min(both)}`; give one or the other")
            if re.search(r"\d:\d\d|\d\s*-\s*\d", name := words[: word.start()].strip()):
                raise ValueError(f"{brief(item)} has more than one span; separate breaks by |")
            return {"name": name or "break", "release": ends[0], "deadline": ends[1]} | settings
    if not settings:
        raise ValueError(
            f"found {brief(item)}; expected a break such as 12:00-12:30 or lunch 11:30-13:30 duration=30. "
            "For one in two columns, map `breaks: {from: Its start, to: Its end}`"
        )
    return {"name": words or "break"} | settings


def close_span(pause: dict[str, Any]) -> None:
    """Replaces a break's `deadline` by a `latest_start`. It fills its span, unless it has a duration of its own."""
    opens, closes = float(pause.get("release") or 0), float(pause.pop("deadline"))
    if closes < opens:
        raise ValueError("this break ends before it starts. Use 24 hours, and write the next day as in 00:15 +1d")
    pause["latest_start"] = closes - float(pause["duration"]) if "duration" in pause else opens
    pause.setdefault("duration", closes - opens)


def outages(cell: Any) -> list[Any]:
    found = [ends_of(item) if isinstance(item, str) else item for item in spans(cell)]
    if None in found:
        raise ValueError(f"found {brief(cell)}; expected spans such as 120-200|300-350 or 09:00-10:30")
    return found
