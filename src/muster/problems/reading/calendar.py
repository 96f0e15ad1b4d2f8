"""Infers the first day and the time zone of a scenario from the times that are written in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from muster.files.documents import Document, Location
from muster.files.schema import error_at
from muster.problems.measured import Measures, zone_names
from muster.progress import notice

ZONE_SAMPLES = 200  # the number of moments at which time zones are compared
LAST_STAND_IN_DATE = date(1904, 1, 2)  # Excel and pandas put a time that has no date on a day up to this


class ClockTime(NamedTuple):
    given: datetime | timedelta
    text: str
    location: Location


def implied_calendar(document: Document, times: Sequence[ClockTime], stated: Measures) -> dict[str, Any]:
    """Returns the `date` and the `time_zone` that these times imply, where none is `stated`."""
    dated = [(each.given, each) for each in times if isinstance(each.given, datetime)]
    zoned = [given for given, _ in dated if given.tzinfo]
    if stated.time_zone and not (dated or stated.date):
        notice(f"{document.origin}: `time_zone` has no effect without a `date`, which would say when the clocks change")
    if not dated:
        return {}
    implied: dict[str, Any] = {}
    if zoned and not stated.time_zone:
        if not stated.date:
            _require_zones_throughout(document, times)
        implied["time_zone"] = _zone_showing(document, zoned)
    if not stated.date:
        zone = ZoneInfo(stated.time_zone) if stated.time_zone else None
        local = [given.astimezone(zone).replace(tzinfo=None) if zone and given.tzinfo else given for given, _ in dated]
        _require_one_day(document, times, min(local).date(), max(local).date())
        implied["date"] = min(local).replace(hour=0, minute=0, second=0, microsecond=0)
    return implied


def _require_zones_throughout(document: Document, times: Sequence[ClockTime]) -> None:
    zoned = next(each for each in times if getattr(each.given, "tzinfo", None))
    if local := next((each for each in times if not getattr(each.given, "tzinfo", None)), None):
        problem = f"of {local.text!r} and {zoned.text!r}, only one has a time zone, which is ambiguous"
        raise error_at(document, local.location, f"{problem}; state the crews' own, as in `time_zone: Europe/Berlin`")


def _require_one_day(document: Document, times: Sequence[ClockTime], first: date, last: date) -> None:
    """Refuses a time without a date if the dated ones span several days, or are on a spreadsheet's dummy date."""
    undated = next((each for each in times if isinstance(each.given, timedelta)), None)
    if undated and first != last:
        problem = f"{undated.text!r} is ambiguous, since other times run from {first} to {last}"
        raise error_at(document, undated.location, f"{problem}; give it a date, or state the first day as `date`")
    if undated and first <= LAST_STAND_IN_DATE:
        problem = f"other times are on {first}, which is what a spreadsheet makes of a time past midnight"
        raise error_at(document, undated.location, f"{problem}; write those without a date, as in 02:00 +1d")


def _zone_showing(document: Document, times: Sequence[datetime]) -> str | None:
    """Returns a zone whose clocks show all these times as they are written, or None if they have one offset."""
    by_offset: dict[timedelta | None, list[datetime]] = {}
    for time in sorted(times):
        by_offset.setdefault(time.utcoffset(), []).append(time)
    if len(by_offset) == 1:
        return None
    samples = [time for alike in by_offset.values() for time in (alike[0], alike[-1])]
    # Programs write UTC wherever they run, so that may say nothing of the crews' clocks.
    fitting = _fitting_zones(samples) or _fitting_zones([time for time in samples if time.utcoffset()])
    if not fitting:
        examples = " and ".join(alike[0].isoformat(" ", "minutes") for alike in [*by_offset.values()][:2])
        problem = f"no one clock shows both {examples}; state the crews' own, as in `time_zone: Europe/Berlin`"
        raise error_at(document, (), problem)
    name = _most_usual(fitting, min(times).astimezone(UTC), max(times).astimezone(UTC))
    notice(f"{document.origin}: times have several offsets, and are shown as in {name}; `time_zone` can name another")
    return name


def _fitting_zones(times: Sequence[datetime]) -> dict[str, ZoneInfo]:
    zones = {name: ZoneInfo(name) for name in zone_names().values() if "/" in name}
    return {
        name: zone
        for name, zone in zones.items()
        if all(time.astimezone(zone).utcoffset() == time.utcoffset() for time in times)
    }


def _most_usual(zones: Mapping[str, ZoneInfo], first: datetime, last: datetime) -> str:
    """Picks one of the zones that change their clocks when most of these zones do."""
    moments = [first + (last - first) * step / ZONE_SAMPLES for step in range(ZONE_SAMPLES)]
    offsets = {name: tuple(each.astimezone(zone).utcoffset() for each in moments) for name, zone in zones.items()}
    [(usual, _)] = Counter(offsets.values()).most_common(1)
    alike = [name for name in zones if offsets[name] == usual]
    # By the alphabet alone, all of Central Europe would be in Africa/Ceuta.
    return next((name for name in alike if name.startswith("Europe/")), alike[0])
