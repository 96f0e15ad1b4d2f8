"""The fields by which a scenario says what its numbers stand for."""

from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, field_validator, model_validator

from muster.files.cells import as_cell
from muster.files.errors import brief, unknown
from muster.files.quantities import clock_time_in, metres_in, seconds_in
from muster.files.schema import Invalid, Schema, unstated
from muster.problems.scenario import Scenario
from muster.problems.units import BARE, DEFAULT_TIME_UNIT, Units, with_amount


def _as_midnight(given: Any) -> str:
    """Returns a date in ISO format. It keeps its time, which is midnight, only if that has a UTC offset."""
    midnight = clock_time_in(as_cell(given)) if isinstance(given, str | date) else None
    if not isinstance(midnight, datetime) or midnight.time() != datetime.min.time():
        raise Invalid(f"found {brief(given)}; expected a date such as 2026-03-02")
    return midnight.isoformat() if midnight.tzinfo else midnight.date().isoformat()


@cache
def zone_names() -> dict[str, str]:
    """Returns the names of all time zones, by their spelling in lower case."""
    return {name.casefold(): name for name in sorted(available_timezones() - {"localtime"})}


def _as_zone_name(given: str) -> str:
    if (name := zone_names().get(given.casefold().replace(" ", "_"))) is None:
        raise Invalid(f"{unknown('time zone', given, zone_names().values())} Write it as in Europe/Berlin")
    return name


class Measures(Schema):
    """The units of a scenario's numbers, and the calendar of its clock times."""

    time_unit: str | None = unstated(
        None,
        description="The unit of times and durations that are written as bare numbers, such as `seconds`, `hours` or "
        "`10 s`. It is `minutes` by default, wherever a time has a unit or a clock. In a delivery it is one step.",
    )
    distance_unit: str | None = unstated(
        None,
        description="The unit of `x` and `y` and of distance matrices, such as `km`. A speed or a length that is "
        "written with a unit needs it. Between latitudes and longitudes it is always metres.",
    )
    clock: bool = unstated(
        False,
        description="Whether times are shown as clock times in summaries, itineraries, pictures, messages and the "
        "plan's CSV. Writing one clock time sets it. A plan's JSON and the metrics keep numbers.",
    )
    date: Annotated[str, BeforeValidator(_as_midnight)] | None = unstated(
        None,
        description="The date, such as `2026-03-02`, whose midnight is time 0. By default it is the earliest date "
        "that you wrote.",
    )
    time_zone: Annotated[str, AfterValidator(_as_zone_name)] | None = unstated(
        None,
        description="The time zone of the crews' clocks, such as `Europe/Berlin`. Times are read and shown by that "
        "zone's clocks, and durations stay true when the clocks change. It needs a date.",
    )

    @field_validator("time_unit", "distance_unit")
    @classmethod
    def _check_unit(cls, unit: str, info: Any) -> str:
        is_time = info.field_name == "time_unit"
        try:
            size = (seconds_in if is_time else metres_in)(with_amount(unit))
        except ValueError:
            size = None
        if not size:
            examples = "seconds, minutes, hours or 10 s" if is_time else "m, km, mi or ft"
            raise Invalid(f"found {brief(unit)}; expected a unit such as {examples}")
        return unit

    def _as_units(self, is_in_metres: bool, has_steps: bool) -> Units:
        midnight = datetime.fromisoformat(self.date) if self.date else None
        zone = ZoneInfo(self.time_zone) if self.time_zone else None
        if midnight and not midnight.tzinfo:
            midnight = midnight.replace(tzinfo=zone)
        time_unit = self.time_unit or (DEFAULT_TIME_UNIT if self.clock else None)
        return Units(time_unit, "m" if is_in_metres else self.distance_unit, self.clock, midnight, has_steps, zone)


class Measured(Measures, Scenario):
    """A scenario of the real world, whose numbers may have units."""

    _has_steps: ClassVar[bool] = False

    @model_validator(mode="after")
    def _check_distance_unit(self) -> Self:
        if self.distance_unit and metres_in(with_amount(self.distance_unit)) != units_of(self).metres:
            raise Invalid("between latitudes and longitudes, distances are in metres; leave it out", "distance_unit")
        return self


def units_of(scenario: Scenario) -> Units:
    """Returns the units of a scenario's numbers, or `BARE` if its world has none."""
    if not isinstance(scenario, Measured):
        return BARE
    on_earth = getattr(scenario, "coordinates", None) == "latlon"
    return scenario._as_units(on_earth and getattr(scenario, "distances", None) is None, scenario._has_steps)
