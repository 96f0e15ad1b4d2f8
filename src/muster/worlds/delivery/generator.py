"""Random delivery scenarios, drawn straight into the kernel's tables."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from muster.arithmetic import Array
from muster.files.schema import Invalid, Positive, Share, unstated
from muster.problems.delivery.scenario import DEFAULT_LIMIT
from muster.problems.scenario import MAX_ROBOTS, MAX_STEPS, MAX_TASKS
from muster.worlds.delivery import mixed, standard
from muster.worlds.delivery.tables import Tables, blank
from muster.worlds.source import Family


class DeliveryFamily(Family):
    """In `mixed`, a size or limit that is left out varies from scenario to scenario."""

    family: Literal["standard", "mixed", "contested"] = "standard"
    robots: int | None = Field(default=None, ge=len(standard.KINDS), le=MAX_ROBOTS, description="In each fleet.")
    tasks: int | None = Field(default=None, ge=1, le=MAX_TASKS)
    limit: int | None = Field(default=None, ge=1, le=MAX_STEPS)
    most_robots: int | None = Field(
        default=None, ge=len(standard.KINDS), le=MAX_ROBOTS, description="For `mixed` alone."
    )
    standard_share: Share = unstated(0.0, description="For `mixed` alone: of scenarios that are standard ones.")
    travel_noise: Share = unstated(0.0)
    communication_range: Positive | None = unstated(None)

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
        if self.contested and 2 * (self.robots or 0) > MAX_ROBOTS:
            raise Invalid(f"found {self.robots} in each fleet; the limit is {MAX_ROBOTS:,} in all", "robots")
        return self

    @property
    def contested(self) -> bool:
        return self.family == "contested"

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (mixed.SKILLS, mixed.KINDS) if self.family == "mixed" else (standard.SKILLS, standard.KINDS)


def draw(family: DeliveryFamily, keys: Array) -> Tables:
    streams, robots, tasks = keys.reshape(-1, 1).copy(), family.robots or 0, family.tasks or 0
    if family.family == "mixed":
        most = robots or family.most_robots or 0
        rows = 1 + mixed.MOST_DEPOTS + (tasks or int(most * mixed.TASKS_A_ROBOT[1]))
        tables = blank(len(keys), most, rows, len(mixed.SKILLS), outages=1)
        mixed.draw(
            tables,
            streams,
            robots or len(standard.KINDS),
            most,
            tasks,
            family.standard_share,
            np.zeros(len(mixed.SKILLS)),
        )
    else:
        fleets = 1 + family.contested
        tables = blank(len(keys), fleets * robots, 1 + standard.DEPOTS + tasks, len(standard.SKILLS), outages=1)
        (standard.draw_contested if family.contested else standard.draw)(tables, streams, robots, tasks)
    if family.limit:
        tables.episodes["limit"] = family.limit
    if family.travel_noise:
        tables.episodes["travel_noise"], tables.episodes["noise_seed"] = family.travel_noise, keys >> np.uint64(32)
    tables.episodes["communication_range"] = family.communication_range or 0
    return tables
