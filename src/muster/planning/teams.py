"""Keeps count of a task's unmet needs while its team is put together, one member at a time."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import inner, least
from muster.planning.problem import Problem


class Team(NamedTuple):
    members: Array  # whatever numbers the caller knows them by
    species: Array  # of each member
    gaps: Array  # [skills] the needs, less what the members have
    per_cover: Array  # [species] one over how much of the gaps each would close

    @staticmethod
    def of(problem: Problem) -> "Team":
        members, (species, skills) = np.zeros(problem.stops["seats"].max(), np.uint32), problem.levels.shape
        return Team(members, members.copy(), np.zeros(skills), np.zeros(species))


@inner
def start_team(problem: Problem, task: int, team: Team) -> None:
    for skill in range(len(team.gaps)):
        team.gaps[skill] = problem.needs[task, skill]


@inner
def add_member(problem: Problem, team: Team, seat: int, member: int, species: int) -> int:
    """Returns the skills that are still wanted, as bits."""
    team.members[seat], team.species[seat], wanted = member, species, 0
    for skill in range(len(team.gaps)):
        team.gaps[skill] -= problem.levels[species, skill]
        if team.gaps[skill] > TOLERANCE:
            wanted |= 1 << skill
    return wanted


@inner
def weigh_species(problem: Problem, team: Team, wanted: int) -> None:
    for species in range(len(team.per_cover)):
        closed = 0.0
        for skill in range(len(team.gaps)):
            if wanted >> skill & 1:
                closed += least(problem.levels[species, skill], team.gaps[skill])
        team.per_cover[species] = 1 / closed


@inner
def drop_spares(problem: Problem, team: Team, size: int) -> int:
    """Removes from a complete team the members whom later ones have made needless, and returns its new size."""
    for seat in range(size - 2, -1, -1):
        levels, needless = problem.levels[team.species[seat]], True
        for skill in range(len(levels)):
            needless &= team.gaps[skill] + levels[skill] <= TOLERANCE
        if needless:
            for skill in range(len(levels)):
                team.gaps[skill] += levels[skill]
            size -= 1
            team.members[seat], team.species[seat] = team.members[size], team.species[size]
    return size
