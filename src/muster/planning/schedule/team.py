"""What a team still lacks while it is put together."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.rules import ties
from muster.planning.schedule.rules.skills import Skills


class Team(Struct):
    """A team that is being put together."""

    rule: Skills
    members: Array  # the members, by whatever numbers the caller uses
    species: Array  # the species of each member
    lacks: Array  # [skills] the needs, less what the members have
    per_cover: Array  # [species] one over how much of `lacks` a robot of that species would cover
    size: int = 0
    wanted: int = 0  # a bit mask of the skills that are still lacking

    @staticmethod
    def of(problem: Problem) -> "Team":
        rule = problem.skills
        members = np.zeros(problem.instance.stops["seats"].max(), np.uint32)
        species, skills = rule.levels.shape
        return Team(rule, members, members.copy(), np.zeros(skills), np.zeros(species))


@inner
def start_team(team: Team, task: int) -> None:
    team.size = 0
    team.wanted = team.rule.need_bits[task]
    for skill in range(len(team.lacks)):
        team.lacks[skill] = team.rule.needs[task, skill]


@inner
def raise_need(team: Team, skill: int, by: float) -> None:
    team.lacks[skill] += by
    if team.lacks[skill] > TOLERANCE:
        team.wanted |= 1 << skill


@inner
def match_crew(team: Team, routes: Routes, mate: int) -> None:
    """Requires the team to have as many robots as that of the task `mate`."""
    presence = team.rule.presence
    raise_need(team, presence, fmax(ties.count_crew(routes, mate) - team.lacks[presence], 0.0))


@routine
def share_among(team: Team, task: int, before: float, carriers: float) -> None:
    """Raises the number of carriers needed from `before` to `carriers`, as a member has room for a smaller share."""
    for kind in range(team.rule.presence):
        need = team.rule.needs[task, kind]
        if need > 0:
            raise_need(team, kind, fmax(carriers, need) - fmax(before, need))


@inner
def add_member(team: Team, member: int, robot: int) -> None:
    species = team.rule.species[robot]
    team.members[team.size] = member
    team.species[team.size] = species
    team.size += 1
    wanted = 0
    for skill in range(len(team.lacks)):
        team.lacks[skill] -= team.rule.levels[species, skill]
        if team.lacks[skill] > TOLERANCE:
            wanted |= 1 << skill
    team.wanted = wanted


@inner
def is_wanted(team: Team, robot: int) -> bool:
    return team.rule.skill_bits[robot] & team.wanted != 0


@inner
def weigh_species(team: Team) -> None:
    """Updates `per_cover` for what the team lacks."""
    for species in range(len(team.per_cover)):
        cover = 0.0
        for skill in range(len(team.lacks)):
            if team.wanted >> skill & 1:
                cover += fmin(team.rule.levels[species, skill], team.lacks[skill])
        team.per_cover[species] = 1 / cover


@inner
def per_cover(team: Team, robot: int) -> float:
    """Returns one over how much a robot would cover of what was lacking at the last `weigh_species`."""
    return team.per_cover[team.rule.species[robot]]


@inner
def drop_spares(team: Team) -> None:
    """Removes from a complete team the members whom later ones have made needless."""
    levels = team.rule.levels
    for seat in range(team.size - 2, -1, -1):
        species = team.species[seat]
        is_needless = True
        for skill in range(len(team.lacks)):
            is_needless &= team.lacks[skill] + levels[species, skill] <= TOLERANCE
        if is_needless:
            for skill in range(len(team.lacks)):
                team.lacks[skill] += levels[species, skill]
            team.size -= 1
            team.members[seat] = team.members[team.size]
            team.species[seat] = team.species[team.size]
