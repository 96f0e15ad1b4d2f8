"""Random delivery scenarios, drawn straight into the kernel's tables."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from muster.arithmetic import Array
from muster.files.schema import Invalid, Positive, Share, unstated
from muster.problems.delivery.radio import OptionalRadio
from muster.problems.delivery.scenario import DEFAULT_LIMIT, MAX_OUTAGES
from muster.problems.scenario import MAX_ROBOTS, MAX_SKILLS, MAX_STEPS, MAX_TASKS
from muster.worlds.delivery import mixed, redraws, standard
from muster.worlds.delivery.tables import Tables, blank
from muster.worlds.workload import Workload

USUAL_ARRIVAL_RATE = 1 / 60  # about that of the standard family


class DeliveryFamily(Workload):
    """In `mixed`, a size or limit that is left out varies from scenario to scenario."""

    family: Literal["standard", "mixed", "contested"] = "standard"
    robots: int | None = Field(default=None, ge=len(standard.KINDS), le=MAX_ROBOTS, description="In each fleet.")
    tasks: int | None = Field(default=None, ge=1, le=MAX_TASKS)
    limit: int | None = Field(default=None, ge=1, le=MAX_STEPS)
    most_robots: int | None = Field(
        default=None, ge=len(standard.KINDS), le=MAX_ROBOTS, description="For `mixed` alone."
    )
    standard_share: Share = unstated(0.0, description="For `mixed` alone: of scenarios that are standard ones.")
    skills: int | None = unstated(None, ge=1, le=MAX_SKILLS)
    failure_rate: Share | None = unstated(None, description="Of each robot, in each step that it is in service.")
    travel_noise: Share = unstated(0.0)
    communication_range: Positive | None = unstated(None)
    radio: OptionalRadio = unstated(None)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: dict[str, object]) -> dict[str, object]:
        if given.get("family") == "mixed":
            return {"most_robots": 100} | given
        return {"robots": standard.ROBOTS, "tasks": standard.TASKS, "limit": DEFAULT_LIMIT} | given

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        for name in (name for name in ("most_robots", "standard_share") if getattr(self, name)):
            if self.family != "mixed":
                raise Invalid(f"only the mixed family has this setting, not {self.family}", name)
        if self.standard_share and (self.robots or self.tasks or (self.most_robots or 0) < standard.ROBOTS):
            raise Invalid(f"it needs free sizes, and room for {standard.ROBOTS} robots", "standard_share")
        if self.contested and (self.depots or 0) % 2:
            raise Invalid(f"found {self.depots}; each depot has a twin, so their number is even", "depots")
        if (self.coalition_size or 0) > (fewest := self.robots or len(standard.KINDS)):
            raise Invalid(f"found {self.coalition_size}, but a fleet may have only {fewest} robots", "coalition_size")
        if self.contested and 2 * (self.robots or 0) > MAX_ROBOTS:
            raise Invalid(f"found {self.robots} in each fleet; the limit is {MAX_ROBOTS:,} in all", "robots")
        if self.radio:
            robots = self.robots or self.most_robots or 0
            tasks = self.tasks or int(robots * mixed.TASKS_A_ROBOT[1])
            self.radio.require_fit(robots, tasks + (self.depots or 0), self.contested, self.communication_range)
        return self

    @property
    def has_own_cost(self) -> bool:
        return bool(self.radio and self.radio.has_prices)

    @property
    def contested(self) -> bool:
        return self.family == "contested"

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        usual = mixed if self.family == "mixed" else standard
        names = (*mixed.SKILLS, *(f"skill{number + 1}" for number in range(len(mixed.SKILLS), MAX_SKILLS)))
        return names[: self.skills or len(usual.SKILLS)], usual.KINDS


def draw(family: DeliveryFamily, keys: Array) -> Tables:
    streams, fleets, skills = keys.reshape(-1, 1).copy(), 1 + family.contested, len(family.vocabulary()[0])
    sizes = standard.Sizes(family.robots or 0, family.tasks or 0, family.depots or 0, family.skills or 0)
    outages = MAX_OUTAGES if family.failure_rate else 1
    if family.family == "mixed":
        most = sizes.robots or family.most_robots or 0
        rows = 1 + (sizes.depots or mixed.MOST_DEPOTS) + (sizes.tasks or int(most * mixed.TASKS_A_ROBOT[1]))
        tables = blank(len(keys), most, rows, skills, outages)
        mixed.draw(tables, streams, sizes, most, family.standard_share, np.zeros(skills))
    else:
        sizes = sizes._replace(depots=sizes.depots or standard.DEPOTS, skills=skills)
        tables = blank(len(keys), fleets * sizes.robots, 1 + sizes.depots + sizes.tasks, skills, outages)
        (standard.draw_contested if family.contested else standard.draw)(tables, streams, sizes)
    if family.limit:
        tables.episodes["limit"] = family.limit
    if family.coalition_size:
        redraws.redraw_needs(tables, streams, family.coalition_size, fleets)
    if arrivals := family.late_work(USUAL_ARRIVAL_RATE):
        redraws.redraw_releases(tables, streams, *arrivals, fleets)
    if family.failure_rate is not None:
        redraws.redraw_outages(tables, streams, family.failure_rate)
    if family.travel_noise or family.radio:
        tables.episodes["travel_noise"], tables.episodes["noise_seed"] = family.travel_noise, keys >> np.uint64(32)
    tables.episodes["communication_range"] = family.communication_range or 0
    return tables
