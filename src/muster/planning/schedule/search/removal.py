"""The ways of taking tasks out of a plan. Each pushes them onto the stack `trial.waiting`."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, randint, routine, signed, uniform
from muster.kernels.sets import add, insert_sorted
from muster.planning.schedule import hooks
from muster.planning.schedule.instance import has_links, is_task, links_of
from muster.planning.schedule.roads import distance
from muster.planning.schedule.routes import (
    EARLIEST,
    Routes,
    first_visit,
    following,
    is_planned,
    leaving,
    preceding,
    start_time,
    visits_at,
)
from muster.planning.schedule.search.neighbours import count_neighbours
from muster.planning.schedule.search.timing import mark_beside, mark_stale, take_out
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.team import Team, add_member, is_wanted, start_team

TIED_CHANCE = 0.9  # the chance that a task goes out along with one that it has a longest lag to, or shares a team with
MEMBER_CHANCE = 0.5  # the chance that a robot which passes near a task is picked for its team
RANDOM_MEMBERS = 30  # the random draws of a robot, for a team that the nearby ones do not complete


@routine
def remove(trial: Trial, task: int) -> int:
    """Removes a task along with those that it is tied to, and returns how many have gone."""
    routes, instance, waiting = trial.routes, trial.routes.instance, trial.waiting
    if not (is_planned(routes, task) and trial.region.has_task[task]):
        return 0
    first = position = waiting.size
    add(waiting, task)
    while position < waiting.size:
        task = signed(waiting.members[position])
        position += 1
        take_out(trial.timing, task)
        for direction in range(2 if has_links(instance) else 0):
            for index in links_of(instance, task, direction):
                link = instance.links.entries[index]
                is_tied = not link.orders and is_planned(routes, link.other) and trial.region.has_task[link.other]
                if is_tied and uniform(trial.stream) < TIED_CHANCE:
                    add(waiting, link.other)
        _add_mates(trial, task)
    return position - first


@inner
def _add_mates(trial: Trial, task: int) -> None:
    """Adds a task's pickup and delivery to the stack, and often all that share its team, so that this can change."""
    problem = trial.problem
    takes_all = hooks.has_same_team_ties(problem) and uniform(trial.stream) < TIED_CHANCE
    mate = hooks.next_mate(problem, task)
    while mate != task:
        is_partner = mate == hooks.partner_before(problem, task) or mate == hooks.partner_after(problem, task)
        if (is_partner or takes_all) and is_planned(trial.routes, mate):
            add(trial.waiting, mate)
        mate = hooks.next_mate(problem, mate)


@routine
def retry(trial: Trial, task: int) -> None:
    """Gives a task that is left out another chance. If it awaits others, the first of those gets the chance instead."""
    awaited = task
    while awaited >= 0:
        task = awaited
        awaited = hooks.awaited(trial.problem, trial.routes, task)
    if trial.region.has_task[task]:
        add(trial.waiting, task)


@routine
def remove_strings(trial: Trial, seed: int, count: int) -> None:
    """Removes about `count` tasks, in strings from routes near the `seed` (Christiaens and Vanden Berghe, 2020)."""
    routes, stream = trial.routes, trial.stream
    for index in range(count_neighbours(trial.neighbours, trial.problem, seed)):
        task = trial.neighbours.tasks[seed, index]
        if count <= 0:
            break
        if not is_planned(routes, task):
            retry(trial, task)
        elif trial.region.has_task[task]:
            visit = routes.instance.stops[task].first_seat + randint(stream, 0, routes.stops[task].size - 1)
            robot = routes.visits[visit].robot
            count -= _remove_string(trial, visit, randint(stream, 1, min(int(trial.tuning.longest_string), count)))
            _perturb_route(trial, robot)


@inner
def _remove_string(trial: Trial, visit: int, length: int) -> int:
    """Removes a string around a visit, and returns how many tasks have gone. It may keep some in its middle."""
    routes, instance, stream = trial.routes, trial.routes.instance, trial.stream
    kept = randint(stream, 1, length) if length > 1 and uniform(stream) < trial.tuning.split_chance else 0
    kept_from = randint(stream, 1, length - 1)
    for _ in range(randint(stream, 0, length + kept - 1)):
        if is_task(instance, routes.visits[preceding(routes, visit)].stop):
            visit = preceding(routes, visit)
    removed = 0
    for step in range(length + kept):
        task = routes.visits[visit].stop
        if not is_task(instance, task):
            break
        # A visit that has been removed still knows the one that followed it.
        visit = following(routes, visit)
        if not kept_from <= step < kept_from + kept:
            removed += remove(trial, task)
    return removed


@routine
def _perturb_route(trial: Trial, robot: int) -> None:
    """Now and then makes a random change to what a robot does between its tasks, such as moving a break."""
    if trial.routes.instance.robots[robot].last_phase == 0 or uniform(trial.stream) >= trial.tuning.shake_chance:
        return
    visit = hooks.shake_route(trial.problem, trial.routes, robot, trial.stream)
    if visit >= 0:
        mark_beside(trial.timing, visit)
        for side in range(hooks.sides(trial.problem)):
            mark_stale(trial.timing, side, trial.routes.visits[visit].stop)


@routine
def remove_related(trial: Trial, seed: int, count: int, related: Array, keys: Array) -> None:
    """Removes the `count` tasks most related to the `seed`, by a random mix of distance, time and shared robots."""
    routes, instance, stream = trial.routes, trial.routes.instance, trial.stream
    robot = routes.visits[instance.stops[seed].first_seat].robot
    by_space = uniform(stream) * instance.robots[robot].pace
    by_time = uniform(stream) ** 2
    by_team = 3 * instance.units.time * uniform(stream) ** 2
    by_chance = 2 * instance.units.time * uniform(stream) ** 2
    profile, place = instance.robots[robot].profile, instance.stops[seed].place
    found = 0
    for task in trial.region.tasks:
        if not is_planned(routes, task):
            continue
        key = by_space * distance(instance.roads, profile, place, instance.stops[task].place)
        key += by_time * abs(start_time(routes, task) - start_time(routes, seed))
        key += 0.0 if task == seed else by_chance * uniform(stream)
        if found < count or key < keys[count - 1]:
            insert_sorted(related, keys, found, task, key if _share_a_robot(routes, seed, task) else key + by_team)
            found = min(found + 1, count)
    for index in range(found):
        remove(trial, related[index])
    _perturb_route(trial, robot)


@inner
def _share_a_robot(routes: Routes, task: int, other: int) -> bool:
    is_shared = False
    for one in visits_at(routes, task):
        for another in visits_at(routes, other):
            is_shared |= routes.visits[one].robot == routes.visits[another].robot
    return is_shared


@routine
def make_room(trial: Trial, team: Team, task: int) -> None:
    """Picks a time and a team for a task, and clears those robots' routes then. Strings seldom free a whole team."""
    routes, instance, stream = trial.routes, trial.routes.instance, trial.stream
    remove(trial, task)
    stop, time = instance.stops[task], np.nan
    start_team(team, task)
    for index in range(1, count_neighbours(trial.neighbours, trial.problem, task)):
        neighbour = trial.neighbours.tasks[task, index]
        for visit in visits_at(routes, neighbour):
            is_added = uniform(stream) < MEMBER_CHANCE and _try_to_add_member(
                trial, team, task, routes.visits[visit].robot
            )
            if is_added and team.size == 1:
                time = start_time(routes, neighbour) + between(stream, -1.0, 1.0) * stop.duration
    for _ in range(RANDOM_MEMBERS):
        if team.wanted:
            _try_to_add_member(trial, team, task, randint(stream, 0, len(instance.robots) - 1))
    latest = stop.closes - stop.duration
    if not stop.opens <= time <= latest:
        time = between(stream, stop.opens, latest) if latest < np.inf else stop.opens
    for seat in range(team.size):
        _clear_route(trial, team.members[seat], task, time)
    add(trial.waiting, task)


@routine
def _try_to_add_member(trial: Trial, team: Team, task: int, robot: int) -> bool:
    is_new = team.size < trial.routes.instance.stops[task].seats and is_wanted(team, robot)
    for seat in range(team.size):
        is_new &= team.members[seat] != robot
    if not (is_new and trial.region.has_robot[robot] and hooks.may_serve(trial.problem, robot, task, False)):
        return False
    add_member(team, robot, robot)
    return True


@inner
def _clear_route(trial: Trial, robot: int, task: int, time: float) -> None:
    """Removes the tasks that a robot could not do at their present times, if it also did `task` at `time`."""
    routes, instance = trial.routes, trial.routes.instance
    stop, unit = instance.stops[task], instance.robots[robot]
    visit = following(routes, first_visit(routes, robot))
    while is_task(instance, routes.visits[visit].stop):
        other = routes.visits[visit].stop
        travel = distance(instance.roads, unit.profile, instance.stops[other].exit, stop.place) * unit.pace
        if start_time(routes, other) >= time + stop.duration + travel:
            break
        if leaving(routes, EARLIEST, other) + travel > time:
            remove(trial, other)
        visit = following(routes, visit)
    # Touching the route opens its gaps at that time, even if nothing was in the way.
    add(routes.touched.robots, robot)
    add(routes.touched.stops, routes.visits[visit].stop)
    _perturb_route(trial, robot)
