"""From a scenario to the `Problem` that planners read."""

import math

import numpy as np

from muster.arithmetic import TOLERANCE, Array, leeway, reachable
from muster.planning.draft import typical_cost, typical_prize
from muster.planning.problem import BREAK, LAG, LINK, ROBOT, STOP, Lists, Objective, Problem, Settled
from muster.planning.roster import Roster
from muster.planning.skills import as_bits, largest_teams
from muster.planning.surveying import Survey
from muster.planning.variants import frozen, robot_lists
from muster.problems.scenario import feature_set
from muster.problems.schedule.breaks import Trip, could_swap
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.past import Past
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario

# With no more than these, and only the makespan to lower, any order of the tasks is a plan.
PLAIN_FEATURES = BASIC_FEATURES | feature_set(
    scenario="profiles objective", robots="returns profile", tasks="due team_size"
)
FEATURES = PLAIN_FEATURES | feature_set(
    distances="no_way",
    robots="available_until breaks range",
    tasks="latest_start deadline prize end robots start after.min after.max after.from empty",
)
MOST_GUESTS = 2  # members that are of no use to a task, but for whom it is a short cut
# By default a changed team costs so many short trips and typical tasks on the makespan or, if that is more, prizes.
CHANGE_IN_TRIPS, CHANGE_IN_TASKS, CHANGE_IN_PRIZES = 4.0, 0.25, 1.5


def compile_problem(scenario: ScheduleScenario) -> Problem:
    return compile_roster(Roster(Past(scenario)))


def compile_roster(roster: Roster) -> Problem:
    """It must have a robot and a task."""
    survey, origin = Survey(roster), float(min(outset.free for outset in roster.outsets))
    skills, needs = _skills_and_needs(roster)
    levels, species = np.unique(skills, axis=0, return_inverse=True)
    robots = _robots(roster, survey, origin)
    robots["species"], robots["skill_bits"] = species.ravel(), as_bits(skills)
    _join_twins(robots)

    stops, lags = _stops(roster, survey, origin), _lags(roster)
    tasks = stops[: len(roster.tasks)]
    is_metric = survey.is_metric(tasks["duration"], robots["pace"])
    tasks["need_bits"] = as_bits(needs)
    tasks["seats"] = (largest_teams(skills, needs) + (0 if is_metric else MOST_GUESTS)).clip(1, len(robots))
    stops["first_seat"] = stops["seats"].cumsum() - stops["seats"]
    bounds = lags["later"].searchsorted(np.arange(len(tasks) + 1))
    tasks["first_lag"], tasks["last_lag"] = bounds[:-1], bounds[1:]
    names = (roster.scenario.tasks[number].name for number in roster.scenario.task_order)
    order = np.array([roster.task_numbers[name] for name in names if name in roster.task_numbers], np.uint32)
    tasks["worth"] = _worths(tasks, lags, order)

    former = roster.past.plan.former.teams
    objective = Objective(**{name: float(weight or 0) for name, weight in roster.scenario.objective})
    problem = Problem(
        stops=stops,
        tasks=tasks,
        robots=robots,
        levels=levels,
        needs=needs,
        suffices=_suffices(levels, needs),
        lags=lags,
        links=_links(lags, stops),
        breaks=_breaks(roster, origin),
        pinned=robot_lists([roster.numbers_of(task.robots) or [] for task in roster.tasks], len(stops)),
        former=robot_lists([roster.numbers_of(former.get(task.name, ())) or [] for task in roster.tasks], len(stops)),
        order=order,
        roads=survey.roads,
        no_way=survey.no_way,
        is_metric=is_metric,
        is_plain=_is_plain(roster, objective) and survey.no_way == np.inf,
        is_narrowed=False,
        objective=objective,
        settled=Settled(),
        units=survey.units(tasks["duration"], robots["pace"]),
        origin=origin,
    )
    if roster.past.plan.now is not None and roster.scenario.objective.changes is None:
        objective = objective._replace(changes=_change_weight(problem))
    is_narrowed = _is_narrowed(roster, objective, tasks["prize"], lags) or (roster.sends_home and not is_metric)
    return frozen(
        problem._replace(objective=objective, is_narrowed=is_narrowed, settled=_settled(roster, objective, origin))
    )


def _at_most(limit: float | None, used_up: float) -> float:
    """What is left of a limit. It has half the checker's leeway, so that no rounding makes the two disagree."""
    return math.inf if limit is None else limit - used_up + leeway(limit) / 2


def _robots(roster: Roster, survey: Survey, origin: float) -> Array:
    outsets, robots = roster.outsets, np.zeros(len(roster.outsets), ROBOT)
    robots["start"], robots["end"], robots["profile"] = survey.starts, survey.ends, survey.profiles
    robots["pace"] = [1 / each.robot.speed for each in outsets]
    robots["available"] = [each.free - origin for each in outsets]
    robots["range"] = [_at_most(each.robot.range, each.travelled) for each in outsets]
    robots["fee"] = [0 if each.used else roster.scenario.objective.robots for each in outsets]
    robots["is_out"] = [each.used and each.to_end > 0 for each in outsets]
    bounds = np.cumsum([0, *(len(each.breaks) for each in outsets)])
    robots["first_break"], robots["last_break"] = bounds[:-1], bounds[1:]
    return robots


def _breaks(roster: Roster, origin: float) -> Array:
    rows = []
    for outset in roster.outsets:
        latest = [_at_most(pause.latest_start, origin) for pause in outset.breaks]
        for number, (pause, soonest) in enumerate(zip(outset.breaks, Trip.of(outset.free, 0, outset.breaks).begins)):
            rows.append((pause.duration, soonest - origin, latest[number], min(latest[number:])))
    return np.array(rows, BREAK)


def _stops(roster: Roster, survey: Survey, origin: float) -> Array:
    count, outsets = len(roster.tasks), roster.outsets
    stops = np.zeros(count + 2 * len(outsets), STOP)
    tasks, starts, ends = np.split(stops, [count, count + len(outsets)])
    stops["place"] = np.r_[survey.sites, survey.starts, survey.ends]
    stops["exit"] = np.r_[survey.exits, survey.starts, survey.ends]
    stops["deadline"] = stops["due"] = stops["prize"] = stops["worth"] = np.inf
    stops["seats"] = 1
    starts["release"] = [outset.free - origin for outset in outsets]
    ends["deadline"] = [_at_most(outset.robot.available_until, origin) for outset in outsets]
    tasks["duration"] = [task.duration for task in roster.tasks]
    tasks["release"], tasks["deadline"] = zip(*(_window(roster, task, origin) for task in roster.tasks))
    tasks["due"] = [math.inf if task.due is None else task.due - origin for task in roster.tasks]
    tasks["prize"] = [math.inf if task.prize is None else task.prize for task in roster.tasks]
    return stops


def _window(roster: Roster, task: ScheduleTask, origin: float) -> tuple[float, float]:
    """Its earliest start and latest finish, with the lags from tasks that are history."""
    opens, closes = roster.past.window(task)
    if task.robots and roster.numbers_of(task.robots) is None:
        return 0.0, -1.0  # it fits nowhere
    limit = roster.scenario.limit if task.prize is None else None
    return max(opens - origin, 0), min(_at_most(closes, origin) + task.duration, _at_most(limit, origin))


def _lags(roster: Roster) -> Array:
    rows = set()
    for later, task in enumerate(roster.tasks):
        for lag in (lag for lag in task.lags if lag.task in roster.task_numbers):
            overlap = roster.past.tasks[lag.task].duration if lag.from_ == "start" else 0
            most = math.inf if lag.max is None else lag.max - overlap
            rows.add((later, lag.task, lag.min - overlap, most))
    return np.array([(roster.task_numbers[name], later, *span) for later, name, *span in sorted(rows)], LAG)


def _links(lags: Array, stops: Array) -> tuple[Lists, Lists]:
    """A lag's most is a link in the other direction: the earlier task cannot start too long before the later."""
    bounded, durations = lags[np.isfinite(lags["most"])], stops["duration"]
    tails, heads = np.r_[lags["earlier"], bounded["later"]], np.r_[lags["later"], bounded["earlier"]]
    links = np.zeros((2, len(tails)), LINK)
    links["gap"] = np.r_[lags["least"], -bounded["most"] - durations[bounded["earlier"]] - durations[bounded["later"]]]
    links["other"], links["orders"] = [heads, tails], np.arange(len(tails)) < len(lags)
    return Lists.of(links[0], tails, len(stops)), Lists.of(links[1], heads, len(stops))


def _worths(tasks: Array, lags: Array, order: Array) -> list[float]:
    """A task that follows by two paths counts twice, so these are only upper limits."""
    worths, earlier = tasks["prize"].tolist(), lags["earlier"].tolist()
    spans, total = tasks[["first_lag", "last_lag"]].tolist(), sum(prize for prize in worths if prize < math.inf)
    for task in order[::-1].tolist():
        for other in earlier[slice(*spans[task])]:
            worth = worths[other] + worths[task]
            worths[other] = worth if worth == math.inf else min(worth, total)
    return worths


def _skills_and_needs(roster: Roster) -> tuple[Array, Array]:
    columns = {skill: column for column, skill in enumerate(roster.scenario.skills)}
    skills, needs = (np.zeros((len(table), len(columns) + 1)) for table in (roster.outsets, roster.tasks))
    for row, outset in zip(skills, roster.outsets):
        for skill, level in outset.robot.skills.items():
            row[columns[skill]] = level
    for row, task in zip(needs, roster.tasks):
        for skill, need in task.needs.items():
            if need > TOLERANCE:
                row[columns[skill]] = reachable(need)
        if task.robots or task.team_size > 1 or not row.any():
            row[-1] = len(task.robots) or task.team_size
    skills[:, -1], needed = 1, needs.any(0)
    return skills[:, needed].copy("C"), needs[:, needed].copy("C")


def _join_twins(robots: Array) -> None:
    rings: dict[object, list[int]] = {}
    for index, likeness in enumerate(robots[["species", "end", "pace", "profile"]].tolist()):
        rings.setdefault(likeness, []).append(index)
    for ring in rings.values():
        robots["next_twin"][ring] = ring[1:] + ring[:1]


def _suffices(levels: Array, needs: Array) -> Array:
    suffices = np.ones((len(needs), len(levels)), bool)
    for held, wanted in zip(levels.T, needs.T):
        suffices[wanted > 0] &= wanted[wanted > 0, None] - held <= TOLERANCE
    return suffices


def _change_weight(problem: Problem) -> float:
    """The default, which keeps most teams as they were."""
    weights, units = problem.objective, problem.units
    trip = units.step * (weights.travel + (weights.lateness + weights.max_lateness) * units.pace)
    timed = CHANGE_IN_TRIPS * trip + CHANGE_IN_TASKS * weights.makespan * units.time
    # Where neither time nor a prize is at stake, it only has to break ties.
    return float(f"{max(timed, CHANGE_IN_PRIZES * typical_prize(problem)) or typical_cost(problem) / 100:.2g}")


def _settled(roster: Roster, weights: Objective, origin: float) -> Settled:
    past, cost, makespan = roster.past, 0.0, roster.scenario.first_available
    for name, outset in past.outsets.items():
        is_planned = name in roster.robot_numbers
        goes_home = not is_planned and 0 < outset.to_end < math.inf
        cost += weights.travel * (outset.travelled + (outset.to_end if goes_home else 0))
        cost += weights.robots if outset.used else 0
        if goes_home or outset.used or outset.travelled:
            makespan = max(makespan, outset.idle_trip().ready if goes_home else outset.since)
    dues = ((start, past.tasks[name].due) for name, start in past.starts.items())
    lateness = [max(start - due, 0.0) for start, due in dues if due is not None]
    # A team that has lost a member changes in every plan.
    broken_up = sum(roster.numbers_of(team) is None for team in past.plan.former.teams.values())
    cost += weights.lateness * sum(lateness) + weights.changes * broken_up
    return Settled(cost, makespan - origin, max(lateness, default=0.0))


def _is_plain(roster: Roster, weights: Objective) -> bool:
    only_makespan = 0 < weights.makespan == sum(weights)
    return only_makespan and roster.past.plan.now is None and roster.scenario._features().keys() <= PLAIN_FEATURES


def _is_narrowed(roster: Roster, weights: Objective, prizes: Array, lags: Array) -> bool:
    """Planners keep breaks in one order, and leave a required task out rather than finish it after the `limit`."""
    leads_to_a_prize = ((prizes[lags["earlier"]] == np.inf) & (prizes[lags["later"]] < np.inf)).any()
    late_work_may_pay = roster.scenario.limit is not None and bool(weights.changes or leads_to_a_prize)
    return late_work_may_pay or any(could_swap(outset.breaks) for outset in roster.outsets)
