"""Puts a few teams together from the offers, and estimates what each would cost."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, records, routine, signed, uniform
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import is_unit, owner_of
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.offers import OFFER, Slot, is_possible, narrowed
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.team import (
    Team,
    add_member,
    drop_spares,
    is_wanted,
    match_crew,
    per_cover,
    share_among,
    start_team,
    weigh_species,
)

ANCHORS = 5  # the most offers that a team is built around, one team for each
CANDIDATE = records(
    cost="f8",  # the team's estimated cost, or its true cost once it has been tried
    guess="f8",  # a guess at the cost of its members' calls
    without_delays="f8",  # the cost without that of the task's start and of the delays that it causes
    duration="f8",
    size="i8",
)
GUEST_CHANCE = 0.7  # the chance that a robot is invited to a task that is a short cut for it


class Teams(Struct):
    """The workspace of an insertion."""

    offers: Array
    shortlist: Array  # the offers that could still be in the cheapest team
    anchors: Array  # the offers that teams are built around
    keys: Array
    team: Team
    is_member: Array  # [R] whether each robot is in the team that is being built
    candidates: Array
    members: Array  # [candidates, largest team] indices of offers

    @staticmethod
    def of(problem: Problem) -> "Teams":
        instance = problem.instance
        most_offers = int(instance.stops["seats"].sum() + instance.robots["last_phase"].sum())
        team = Team.of(problem)
        return Teams(
            offers=np.empty(most_offers, OFFER),
            shortlist=np.empty(most_offers, np.uint32),
            anchors=np.zeros(ANCHORS + 1, np.uint32),
            keys=np.zeros(ANCHORS + 1),
            team=team,
            is_member=np.zeros(len(instance.robots), bool),
            candidates=np.zeros(ANCHORS, CANDIDATE),
            members=np.zeros((ANCHORS, len(team.members)), np.uint32),
        )


@routine
def propose_teams(trial: Trial, teams: Teams, task: int, slot: Slot, offers: int) -> int:
    """Builds a candidate team around each anchor, and returns the number of candidates."""
    for index in range(offers):
        teams.shortlist[index] = index
    listed = offers
    bound = np.inf
    count = 0
    for number in range(_choose_anchors(trial, teams, task, offers)):
        anchor = teams.anchors[number]
        if teams.offers[anchor].cost > bound:
            break
        if not _grow_team(trial, teams, task, slot, anchor, listed):
            continue
        if trial.strategy.invites and hooks.planned_mate(trial.problem, trial.routes, task) < 0:
            _invite_guests(trial, teams, task, slot, offers)
        cost = _note_candidate(trial, teams, task, slot, count)
        count += 1
        if cost + trial.strategy.margin < bound:
            bound = cost + trial.strategy.margin
            listed = _shorten(teams, listed, bound)
    return count


@inner
def _choose_anchors(trial: Trial, teams: Teams, task: int, offers: int) -> int:
    """Lists the cheapest offers of the scarcest skill, whose cheapest offer is the dearest. Returns their number."""
    problem = trial.problem
    needed = scarce = hooks.needs_of(problem, task)
    dearest = -np.inf
    for skill in range(len(teams.team.lacks)):
        if needed >> skill & 1 and needed != 1 << skill:
            cheapest = np.inf
            for index in range(offers):
                offer = teams.offers[index]
                cheapest = fmin(cheapest, offer.cost if hooks.skills_of(problem, offer.robot) >> skill & 1 else np.inf)
            if cheapest > dearest:
                scarce = 1 << skill
                dearest = cheapest
    count = 0
    for index in range(offers):
        offer = teams.offers[index]
        if hooks.skills_of(problem, offer.robot) & scarce and (count < ANCHORS or offer.cost < teams.keys[ANCHORS - 1]):
            insert_sorted(teams.anchors, teams.keys, count, index, offer.cost)
            count = min(count + 1, ANCHORS)
    return count


@inner
def _grow_team(trial: Trial, teams: Teams, task: int, slot: Slot, chosen: int, listed: int) -> bool:
    """Adds members to the anchor `chosen` until the task's needs are met. Returns False if they cannot be."""
    team = teams.team
    start_team(team, task)
    mate = hooks.planned_mate(trial.problem, trial.routes, task)
    if mate >= 0:
        match_crew(team, trial.routes, mate)
    waiting, carriers = 0.0, 1.0
    while chosen >= 0 and team.size < trial.routes.instance.stops[task].seats:
        offer = teams.offers[chosen]
        add_member(team, chosen, offer.robot)
        if offer.carriers > carriers:
            share_among(team, task, carriers, offer.carriers)
            carriers = offer.carriers
        if not team.wanted:
            break
        teams.is_member[owner_of(trial.routes.instance, offer.robot)] = True
        slot = narrowed(slot, offer)
        waiting += offer.waiting
        chosen = _next_member(trial, teams, task, slot, waiting, listed)
    for seat in range(team.size):
        teams.is_member[owner_of(trial.routes.instance, teams.offers[team.members[seat]].robot)] = False
    if team.wanted:
        return False
    drop_spares(team)
    return True


@inner
def _next_member(trial: Trial, teams: Teams, task: int, slot: Slot, waiting: float, listed: int) -> int:
    """Returns the offer with the lowest extra cost for what it covers, or -1.

    `waiting` is what the members so far pay together for each unit of time that they wait.
    """
    team, prices = teams.team, trial.prices
    weigh_species(team)
    span = slot.head + slot.tail
    so_far = pricing.cost_of_path(prices, span + slot.duration)
    chosen = -1
    lowest = np.inf
    for position in range(listed):
        offer = teams.offers[teams.shortlist[position]]
        joint = narrowed(slot, offer)
        if not (is_possible(joint) & is_wanted(team, offer.robot)):
            continue
        joint_span = joint.head + joint.tail
        extra = offer.own + offer.shared + offer.delay + offer.guess
        extra += waiting * (joint_span - span) + offer.waiting * (joint_span - offer.head - offer.tail)
        extra += pricing.cost_of_path(prices, joint_span + joint.duration) - so_far
        extra *= per_cover(team, offer.robot)
        if extra < lowest and not teams.is_member[owner_of(trial.routes.instance, offer.robot)]:
            chosen = signed(teams.shortlist[position])
            lowest = extra
    return chosen


@routine
def _invite_guests(trial: Trial, teams: Teams, task: int, slot: Slot, offers: int) -> None:
    """Adds robots for which the task is a short cut, and now and then any other, since it may lead to one."""
    team, stop = teams.team, trial.routes.instance.stops[task]
    for index in range(offers):
        guest = teams.offers[index]
        chance = GUEST_CHANCE if guest.is_short_cut else 1 / (offers + 1)
        is_welcome = (
            team.size < stop.seats
            and not is_unit(trial.routes.instance, guest.robot)
            and uniform(trial.stream) < chance
        )
        joint = narrowed(slot, guest)
        for seat in range(team.size):
            joint = narrowed(joint, teams.offers[team.members[seat]])
            member = teams.offers[team.members[seat]].robot
            is_welcome &= owner_of(trial.routes.instance, member) != owner_of(trial.routes.instance, guest.robot)
        if is_welcome and is_possible(joint):
            add_member(team, index, guest.robot)


@inner
def _note_candidate(trial: Trial, teams: Teams, task: int, slot: Slot, number: int) -> float:
    """Stores the team as candidate `number`, and returns its estimated cost."""
    team, candidate = teams.team, teams.candidates[number]
    cost = shared = delay = guess = 0.0
    for seat in range(team.size):
        teams.members[number, seat] = team.members[seat]
        slot = narrowed(slot, teams.offers[team.members[seat]])
    for seat in range(team.size):
        offer = teams.offers[team.members[seat]]
        cost += offer.own + offer.waiting * (slot.head - offer.head + slot.tail - offer.tail)
        guess += offer.guess
        shared = fmax(shared, offer.shared)
        delay = fmax(delay, offer.delay)
    cost += pricing.cost_of_path(trial.prices, slot.head + slot.duration + slot.tail)
    candidate.duration = slot.duration
    candidate.size = team.size
    candidate.without_delays = cost + shared
    candidate.cost = cost + shared + fmax(delay, pricing.cost_of_starting(trial.prices, task, slot.head))
    candidate.guess = guess
    return candidate.cost + guess


@inner
def _shorten(teams: Teams, listed: int, bound: float) -> int:
    """Drops the offers that cost more than `bound` from the shortlist, and returns its new length."""
    kept = 0
    for position in range(listed):
        index = teams.shortlist[position]
        teams.shortlist[kept] = index
        kept += teams.offers[index].cost <= bound
    return kept
