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

USUAL_ARRIVAL_RATE = 1 / 60  # tasks per step, about as in the standard family


class DeliveryFamily(Workload):
    """The settings for drawing random delivery scenarios."""

    family: Literal["standard", "mixed", "contested"] = Field(
        default="standard",
        description="`standard` is a square of side 100 with 2 depots, 8 robots of 4 kinds and 16 tasks, in which a "
        "quarter of the tasks come late and a quarter of the robots go out once. `mixed` draws the fleet "
        "size, kinds, skills, depots, map and workload anew for each scenario and has a generous limit, "
        "and a quarter of its scenarios have the standard kinds and map. `contested` has two competing "
        "standard fleets, each at its own depot, on a map that is symmetric about its centre.",
    )
    robots: int | None = Field(
        default=None,
        ge=len(standard.KINDS),
        le=MAX_ROBOTS,
        description="The number of robots in each fleet. The default is 8, but in `mixed` it varies from 4 to "
        "`most_robots`.",
    )
    tasks: int | None = Field(
        default=None,
        ge=1,
        le=MAX_TASKS,
        description="The number of tasks. The default is 16, but in `mixed` it varies from 0.75 to 2.5 for each robot.",
    )
    limit: int | None = Field(
        default=None,
        ge=1,
        le=MAX_STEPS,
        description="The most steps in an episode. The default is 750, but in `mixed` it is several times what a good "
        "method needs for the scenario.",
    )
    most_robots: int | None = Field(
        default=None,
        ge=len(standard.KINDS),
        le=MAX_ROBOTS,
        description="The size of the largest fleet in `mixed`, where the default is 100. No other family takes this "
        "setting.",
    )
    standard_share: Share = unstated(
        0.0,
        description="The share of the scenarios in `mixed` that are drawn from the standard family instead, with its "
        "sizes. It cannot be combined with `robots` or `tasks`, and no other family takes it.",
    )
    skills: int | None = unstated(
        None,
        ge=1,
        le=MAX_SKILLS,
        description="The number of skills. The default is 3, but in `mixed` it varies up to 6.",
    )
    failure_rate: Share | None = unstated(
        None,
        description="The chance in each step that a robot in service goes out, for 50 to 150 steps. These outages "
        "replace the family's own.",
    )
    travel_noise: Share = unstated(
        0.0,
        description="With a noise of n, each robot moves at its speed times a factor that is drawn evenly from 1 - n "
        "to 1 + n, anew every 25 steps. All methods meet the same factors, and none sees them.",
    )
    communication_range: Positive | None = unstated(
        None,
        description="The distance beyond which a robot sees nothing of another robot: not its place, its load or its "
        "target. Tasks and what they still need are known to all. By default there is no limit.",
    )
    radio: OptionalRadio = unstated(
        None,
        description="The radio that the robots share, with the same settings as in a scenario file. With a radio, a "
        "robot knows only what it has sensed and heard. With `true`, every message arrives at once.",
    )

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
    """Draws an episode of the family for each key."""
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
