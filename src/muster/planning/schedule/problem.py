"""A schedule problem as the planners read it: an instance, and the arrays of each rule."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.hedging import Hedge
from muster.planning.schedule.instance import ROBOT, STOP, Instance
from muster.planning.schedule.legs import Legs
from muster.planning.schedule.place_table import PlaceTable
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules import breaks, changes, lags, lanes, pins, resources, rota, shifts, ties, windows
from muster.planning.schedule.rules.appointments import Appointments
from muster.planning.schedule.rules.batteries import Batteries
from muster.planning.schedule.rules.durations import Durations
from muster.planning.schedule.rules.duty import Duty
from muster.planning.schedule.rules.eligibility import Eligibility
from muster.planning.schedule.rules.fleet import Fleet
from muster.planning.schedule.rules.lateness import Lateness
from muster.planning.schedule.rules.loads import Loads
from muster.planning.schedule.rules.makespan import Makespan
from muster.planning.schedule.rules.overtime import Overtime
from muster.planning.schedule.rules.pairs import Pairs
from muster.planning.schedule.rules.prizes import Prizes
from muster.planning.schedule.rules.ranges import Ranges
from muster.planning.schedule.rules.response import Response
from muster.planning.schedule.rules.skills import Skills
from muster.planning.schedule.rules.travel import Travel
from muster.planning.schedule.rules.workload import Workload
from muster.planning.schedule.stations.table import Stations
from muster.problems.scenario import feature_set
from muster.problems.schedule.history import History
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario, features_of

# The rules that the search keeps. It refuses a scenario that has any other.
PLANNED = (
    *("skills", "eligibility", "durations", "ways", "carries", "ranges", "windows", "appointments", "lags", "pins"),
    *("prizes", "shifts", "rota", "breaks", "loads", "pairs", "ties", "batteries", "resources", "duty", "future"),
    *("setups", "overtime", "roads", "lanes"),
    *("makespan", "travel", "lateness", "response", "workload", "fleet", "changes"),
)
# If a scenario uses only these features, and only the makespan counts, any order of the tasks is a plan.
PLAIN_FEATURES = BASIC_FEATURES | feature_set(
    scenario="profiles objective", robots="returns profile", tasks="due team_size"
)
ROUTING_FEATURES = features_of(["skills", "eligibility", "windows", "pins", "prizes", "shifts", "pairs"]) | feature_set(
    scenario="profiles limit", robots="profile capacity", tasks="pickup delivery due"
)
SHOP_FEATURES = features_of(["skills", "eligibility", "durations", "lags"]) | feature_set(
    robots="available_from", tasks="release robots due"
)
MOST_GUESTS = 2  # the most members that a task does not need, but for whom it is a short cut
SAME_COST = 1e-9  # costs that are closer than this share of a typical one differ only by rounding


class Problem(Struct):
    """All that a planner reads: the instance, the arrays of each rule, and flags that say which search suits it."""

    instance: Instance
    skills: Skills
    eligibility: Eligibility
    durations: Durations
    appointments: Appointments
    pairs: Pairs
    ties: ties.Ties
    loads: Loads
    batteries: Batteries
    stations: Stations
    duty: Duty
    overtime: Overtime
    response: Response
    workload: Workload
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
    wanted_by: Array  # [T] the time by which each task should start
    twins: Array  # [R] a number that is equal for robots that could take over the rest of each other's routes
    typical_cost: float  # about what moving one task costs or saves
    has_commitments: bool  # whether there are goods, batteries, ties or duty, which make offers slower to check
    is_fresh: bool  # whether nothing has happened yet
    is_plain: bool  # whether only the makespan counts, all tasks are required, and the only deadline is `limit`
    is_routing: bool  # whether only travel, robots and prizes cost, and no route depends on another's times
    is_a_shop: bool  # whether it is like a plain problem, but with durations by robot and no deadline at all
    hides_plans: bool  # whether the rules allow plans that no planner tries, so that nothing can be proved

    @staticmethod
    def of(scenario: ScheduleScenario) -> "Problem":
        return problem_for(Roster(History(scenario)))

    @property
    def same_cost(self) -> float:
        return SAME_COST * self.typical_cost

    @property
    def settled_cost(self) -> float:
        """The cost of what happened before the plan begins, without the makespan and the worst lateness."""
        of_tasks = self.lateness.settled + self.response.settled + self.changes.settled
        return of_tasks + self.travel.settled + self.duty.settled + self.overtime.settled + self.fleet.settled

    def cost_of(self, cost_from_origin: float) -> float:
        """Converts a cost whose makespan counts from the origin to the cost that the checker reports."""
        return float(cost_from_origin + self.makespan.weight * self.instance.origin)

    def crews(self, teams: Sequence[list[int]]) -> list[set[int]]:
        """Returns the real robots of each team, each as the number of its first shift."""
        owners = np.where(self.instance.is_real, self.instance.robots["owner"].astype(int), -1).tolist()
        return [{owners[robot] for robot in team} - {-1} for team in teams]

    def who_could_do_it_alone(self) -> Array:
        """Returns a table [T, R] of whether skills, eligibility and pins let a robot do a task alone."""
        able = np.ascontiguousarray(self.skills.suffices[:, self.skills.species])
        if len(self.eligibility.sorts):
            able &= self.eligibility.table[self.eligibility.sorts]
        for task in np.flatnonzero(self.pins.teams.sizes).tolist():
            able[task] &= np.isin(np.arange(able.shape[1]), self.pins.teams.at(task))
        return able

    def allows(self, draft: Draft) -> bool:
        """Whether a draft keeps all the rules that can be checked without its times."""
        teams = draft.teams(self.instance.task_count)
        crews = self.crews(teams) if len(self.pins.teams.entries) or self.ties.has_leaders else []
        has_its_teams = self.skills.allows(teams) and self.eligibility.allows(teams)
        is_kept_together = self.ties.allows(crews) and self.pairs.allows(draft, self.instance.is_real.tolist())
        return has_its_teams and self.pins.allows(crews) and is_kept_together and self.stations.allows(draft)

    @property
    def routes_fix_the_times(self) -> bool:
        """Whether the start times follow from the routes alone. Otherwise a plan has to state them."""
        robots = self.instance.robots
        is_simple = self.instance.is_real.all() and (robots["shifts"] == 1).all()
        return bool(is_simple and not (self.duty.counts or len(self.stations.table)))

    @property
    def may_refuse_late(self) -> bool:
        """Whether an insertion that seemed to fit may turn out not to, once the routes are settled."""
        is_drained_by_teams = self.batteries.exist and len(self.durations.sorts) > 0
        return bool(
            len(self.stations.table) or (self.duty.most < np.inf).any() or is_drained_by_teams or self.ties.has_leaders
        )

    def with_seats_for(self, draft: Draft) -> "Problem":
        """Returns the same problem, with room for teams as large as the draft's."""
        sizes = [len(team) for team in draft.teams(self.instance.task_count)]
        if (self.instance.tasks["seats"] >= sizes).all():
            return self
        instance = self.instance.copy()
        instance.tasks["seats"] = np.maximum(instance.tasks["seats"], sizes)
        instance.number_seats()
        return self.but(instance=instance)


def problem_for(roster: Roster) -> Problem:
    """Builds the problem of a roster, which must have at least one robot and one task."""
    place_table, loads, durations, pairs = PlaceTable(roster), Loads.of(roster), Durations.of(roster), Pairs.of(roster)
    skills = Skills.of(roster, loads.as_skills(), resources.as_skills(roster))
    lag_table, break_table = lags.Lags.of(roster), breaks.Breaks.of(roster)
    stations, tied = Stations.of(roster, place_table.stations), ties.Ties.of(roster)
    instance = _instance(roster, place_table, skills, lag_table, break_table, len(durations.sorts) > 0)
    instance.most_calls = stations.most_calls(instance.task_count)
    pairs.narrow(instance.tasks)
    loads.most_carriers[:] = skills.most_carriers(instance.tasks["seats"])
    eligibility = Eligibility.of(roster).shared_by(ties.heeded_groups(roster, for_certain=True), instance.is_real)
    pinned, prizes = pins.Pins.of(roster), Prizes.of(roster, instance, pairs.listed() + tied.listed())
    batteries, duty, lateness = Batteries.of(roster, instance, stations), Duty.of(roster), Lateness.of(roster, instance)

    weights, units = roster.scenario.objective, instance.units
    of_time = weights.lateness + weights.max_lateness + weights.response + weights.duty + weights.max_workload
    trip_cost = units.step * (weights.travel + of_time * units.pace)
    task_cost = weights.makespan * units.time
    typical_cost = trip_cost + task_cost or weights.overtime * units.time
    typical_cost = typical_cost or weights.robots or weights.changes or prizes.finite.max(initial=0) or 1
    change_weight = changes.default_weight(trip_cost, task_cost, prizes.typical(typical_cost), typical_cost)
    changed = changes.Changes.of(roster, instance, change_weight)

    is_fresh = roster.past.plan.now is None
    all_weights = sum(weight or 0 for _, weight in weights) + changed.weight + changed.move_weight
    only_makespan = is_fresh and 0 < weights.makespan == all_weights
    only_routes = is_fresh and weights.travel > 0 and weights.travel + weights.robots == all_weights
    features = roster.scenario._features().keys() if only_makespan or only_routes else set()
    hides_plans = windows.hides_plans(roster, changed.weight > 0) or breaks.hides_plans(roster)
    count = len(roster.states)
    rule_keys: list[Sequence[object]] = [
        rule.twin_keys() for rule in (break_table, eligibility, loads, batteries, duty)
    ]
    rule_keys += [pinned.twin_keys(count), durations.twin_keys(count), rota.twin_keys(instance.robots)]
    rule_keys.append([row.tobytes() for row in stations.is_open_to])
    return Problem(
        instance=instance,
        skills=skills,
        eligibility=eligibility,
        durations=durations,
        appointments=Appointments.of(roster, instance),
        pairs=pairs,
        ties=tied,
        loads=loads,
        batteries=batteries,
        stations=stations,
        duty=duty,
        overtime=Overtime.of(roster),
        response=Response.of(roster, instance),
        workload=Workload.of(roster),
        pins=pinned,
        lags=lag_table,
        breaks=break_table,
        ranges=Ranges.of(roster),
        prizes=prizes,
        makespan=Makespan.of(roster),
        travel=Travel.of(roster),
        lateness=lateness,
        fleet=Fleet.of(roster),
        changes=changed,
        hedge=Hedge.none(),
        wanted_by=_wanted_by(instance, lateness, pairs),
        twins=np.arange(count, dtype=np.uint32) if tied.has_leaders else twins(instance, skills, *rule_keys),
        typical_cost=typical_cost,
        has_commitments=bool(loads.goods.size or batteries.exist or roster.stations or len(tied.ring) or duty.counts),
        is_fresh=is_fresh,
        is_plain=only_makespan and features <= PLAIN_FEATURES,
        is_routing=only_routes and features <= ROUTING_FEATURES,
        is_a_shop=only_makespan and features <= SHOP_FEATURES,
        hides_plans=hides_plans or (roster.lacks_a_robot and not instance.is_metric),
    )


def _wanted_by(instance: Instance, lateness: Lateness, pairs: Pairs) -> Array:
    times = instance.tasks["closes"] - instance.tasks["duration"]
    if lateness.weight or lateness.worst_weight:
        times = np.minimum(times, lateness.dues[: len(times)])
    for pickup, delivery in pairs.listed():
        times[pickup] = min(times[pickup], times[delivery] - instance.tasks["duration"][pickup])
    return times


def _instance(
    roster: Roster,
    place_table: PlaceTable,
    skills: Skills,
    lag_table: lags.Lags,
    break_table: breaks.Breaks,
    vary: bool,
) -> Instance:
    """Builds the stops, robots and links. `vary` says whether durations depend on teams."""
    count = len(roster.tasks)
    robots = np.zeros(len(roster.states), ROBOT)
    robots["pace"] = place_table.paces
    robots["profile"] = place_table.profiles
    robots["last_phase"] = break_table.counts
    robots["is_out"] = [state.used and state.to_end > 0 for state in roster.states]

    stops = np.zeros(count + 2 * len(robots), STOP)
    tasks, starts, ends = np.split(stops, [count, count + len(robots)])
    stops["place"] = np.r_[place_table.sites, place_table.starts, place_table.ends]
    stops["exit"] = np.r_[place_table.exits, place_table.starts, place_table.ends]
    stops["closes"] = np.inf
    tasks["duration"] = [task.shortest for task in roster.tasks]
    windows.narrow(roster, tasks)
    pins.narrow(roster, tasks)
    shifts.narrow(roster, starts, ends)

    units = place_table.units(tasks["duration"], robots["pace"])
    legs = Legs.of(roster)
    is_metric = place_table.is_metric(tasks["duration"], robots["pace"]) and not legs.have_short_cuts
    has_short_cuts = not is_metric and place_table.has_short_cuts(tasks["duration"], robots["pace"], units.step)
    has_short_cuts |= legs.have_short_cuts
    rota.number_shifts(roster, robots)
    resources.set_travel(roster, robots)
    stops["seats"] = 1
    tasks["seats"] = (skills.largest_teams() + (0 if is_metric else MOST_GUESTS)).clip(1, len(robots))
    tasks["seats"] = np.minimum(tasks["seats"], lanes.most_seats(roster))
    instance = Instance(
        stops=stops,
        task_count=count,
        robots=robots,
        links=lag_table.links(stops, vary),
        order=lags.order(roster),
        roads=place_table.roads,
        legs=legs,
        is_metric=is_metric,
        has_short_cuts=has_short_cuts,
        units=units,
        origin=roster.origin,
    )
    instance.number_seats()
    return instance


def twins(instance: Instance, skills: Skills, *rule_keys: Sequence[object]) -> Array:
    """Returns a number for each robot, which is equal where skills, travel, ends and all the `rule_keys` are."""
    travel = instance.robots[["pace", "profile"]].tolist()
    keys = zip(skills.species.tolist(), travel, instance.ends["place"].tolist(), *rule_keys)
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.uint32)
