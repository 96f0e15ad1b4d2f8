"""A schedule problem as the planners read it: an instance, and the arrays of each rule."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.hedging import Hedge
from muster.planning.schedule.instance import ROBOT, STOP, Instance
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules import breaks, changes, lags, pins, shifts, windows
from muster.planning.schedule.rules.fleet import Fleet
from muster.planning.schedule.rules.lateness import Lateness
from muster.planning.schedule.rules.makespan import Makespan
from muster.planning.schedule.rules.prizes import Prizes
from muster.planning.schedule.rules.ranges import Ranges
from muster.planning.schedule.rules.skills import Skills
from muster.planning.schedule.rules.travel import Travel
from muster.planning.schedule.survey import Survey
from muster.problems.scenario import feature_set
from muster.problems.schedule.past import Past
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario

# The rules that the search keeps. It refuses a scenario that has any other.
PLANNED = (
    *("skills", "ways", "carries", "ranges", "windows", "lags", "pins", "prizes", "shifts", "breaks"),
    *("makespan", "travel", "lateness", "fleet", "changes"),
)
# With no more than these, and only the makespan to lower, any order of the tasks is a plan.
PLAIN_FEATURES = BASIC_FEATURES | feature_set(
    scenario="profiles objective", robots="returns profile", tasks="due team_size"
)
MOST_GUESTS = 2  # members that are of no use to a task, but for whom it is a short cut
SAME_COST = 1e-9  # costs that are closer than this share of a typical one differ only by rounding


class Problem(Struct):
    instance: Instance
    skills: Skills
    pins: pins.Pins
    lags: lags.Lags
    breaks: breaks.Breaks
    ranges: Ranges
    prizes: Prizes
    makespan: Makespan
    travel: Travel
    lateness: Lateness
    fleet: Fleet
    changes: changes.Changes
    hedge: Hedge
    twins: Array  # [R] equal for robots that could take over the rest of each other's routes
    typical_cost: float  # about what moving one task costs or saves
    is_fresh: bool  # nothing has happened yet
    is_plain: bool  # only the makespan counts, all tasks are required, and nothing but a `limit` has a latest time
    hides_plans: bool  # the rules allow plans that no planner tries, so nothing can be proved

    @staticmethod
    def of(scenario: ScheduleScenario) -> "Problem":
        return problem_for(Roster(Past(scenario)))

    @property
    def same_cost(self) -> float:
        return SAME_COST * self.typical_cost

    @property
    def settled_cost(self) -> float:
        """Of what had happened before the plan begins, but for the makespan and the worst lateness."""
        return self.travel.settled + self.lateness.settled + self.fleet.settled + self.changes.settled

    def cost_of(self, cost_from_origin: float) -> float:
        """As the checker has it."""
        return float(cost_from_origin + self.makespan.weight * self.instance.origin)

    def allows(self, teams: Sequence[list[int]]) -> bool:
        return self.skills.allows(teams) and self.pins.allows(teams)

    def with_seats_for(self, draft: Draft) -> "Problem":
        """The same problem, with room for teams as large as the draft's."""
        sizes = [len(team) for team in draft.teams(self.instance.task_count)]
        if (self.instance.tasks["seats"] >= sizes).all():
            return self
        instance = self.instance.copy()
        instance.tasks["seats"] = np.maximum(instance.tasks["seats"], sizes)
        instance.number_seats()
        return self.but(instance=instance)


def problem_for(roster: Roster) -> Problem:
    """It must have a robot and a task."""
    skills, lag_table, break_table = Skills.of(roster), lags.Lags.of(roster), breaks.Breaks.of(roster)
    instance = _instance(roster, skills, lag_table, break_table)
    pinned, prizes = pins.Pins.of(roster), Prizes.of(roster, instance)

    weights, units = roster.scenario.objective, instance.units
    trip_cost = units.step * (weights.travel + (weights.lateness + weights.max_lateness) * units.pace)
    task_cost = weights.makespan * units.time
    typical_cost = trip_cost + task_cost or weights.robots or weights.changes or prizes.finite.max(initial=0) or 1
    change_weight = changes.default_weight(trip_cost, task_cost, prizes.typical(typical_cost), typical_cost)
    changed = changes.Changes.of(roster, instance, change_weight)

    is_fresh = roster.past.plan.now is None
    only_makespan = 0 < weights.makespan == sum(weight or 0 for _, weight in weights) + changed.weight
    hides_plans = windows.hides_plans(roster, changed.weight > 0) or breaks.hides_plans(roster)
    return Problem(
        instance=instance,
        skills=skills,
        pins=pinned,
        lags=lag_table,
        breaks=break_table,
        ranges=Ranges.of(roster),
        prizes=prizes,
        makespan=Makespan.of(roster),
        travel=Travel.of(roster),
        lateness=Lateness.of(roster, instance),
        fleet=Fleet.of(roster),
        changes=changed,
        hedge=Hedge.none(),
        twins=twins(instance, skills, break_table.likeness(), pinned.likeness(len(roster.states))),
        typical_cost=typical_cost,
        is_fresh=is_fresh,
        is_plain=is_fresh and only_makespan and roster.scenario._features().keys() <= PLAIN_FEATURES,
        hides_plans=hides_plans or (roster.lacks_a_robot and not instance.is_metric),
    )


def _instance(roster: Roster, skills: Skills, lag_table: lags.Lags, break_table: breaks.Breaks) -> Instance:
    survey, count = Survey(roster), len(roster.tasks)
    robots = np.zeros(len(roster.states), ROBOT)
    robots["pace"] = [1 / state.robot.speed for state in roster.states]
    robots["profile"] = survey.profiles
    robots["last_phase"] = break_table.counts
    robots["is_out"] = [state.used and state.to_end > 0 for state in roster.states]

    stops = np.zeros(count + 2 * len(robots), STOP)
    tasks, starts, ends = np.split(stops, [count, count + len(robots)])
    stops["place"] = np.r_[survey.sites, survey.starts, survey.ends]
    stops["exit"] = np.r_[survey.exits, survey.starts, survey.ends]
    stops["closes"] = np.inf
    tasks["duration"] = [task.duration for task in roster.tasks]
    windows.narrow(roster, tasks)
    pins.narrow(roster, tasks)
    shifts.narrow(roster, starts, ends)

    units = survey.units(tasks["duration"], robots["pace"])
    is_metric = survey.is_metric(tasks["duration"], robots["pace"])
    has_short_cuts = not is_metric and survey.has_short_cuts(tasks["duration"], robots["pace"], units.step)
    stops["seats"] = 1
    tasks["seats"] = (skills.largest_teams() + (0 if is_metric else MOST_GUESTS)).clip(1, len(robots))
    instance = Instance(
        stops=stops,
        task_count=count,
        robots=robots,
        links=lag_table.links(stops),
        order=lags.order(roster),
        roads=survey.roads,
        is_metric=is_metric,
        has_short_cuts=has_short_cuts,
        units=units,
        origin=roster.origin,
    )
    instance.number_seats()
    return instance


def twins(instance: Instance, skills: Skills, *likenesses: Sequence[object]) -> Array:
    """A number for each robot, which is equal where skills, travel, ends and all the `likenesses` are."""
    travel = instance.robots[["pace", "profile"]].tolist()
    keys = zip(skills.species.tolist(), travel, instance.ends["place"].tolist(), *likenesses)
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.uint32)
