"""The skills that robots have and tasks need. Room for goods and units of resources count as skills too."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import TOLERANCE, Array, need_less_rounding
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules import ties
from muster.planning.skills import as_bits, largest_teams


class Skills(Struct):
    """The tables of skills and needs. Every robot has the extra skill of presence, which enforces team sizes."""

    species: Array  # [R] a number that is equal for robots with equal skills
    levels: Array  # [species, skills]
    needs: Array  # [T, skills]
    suffices: Array  # [T, species] whether one such robot meets the needs
    skill_bits: Array  # [R] each robot's skills as a bit mask
    need_bits: Array  # [T] each task's needs as a bit mask
    own_needs: Array  # [T, skills] the needs without those of the tasks that share the team
    most_needs: Array  # [T, skills] the needs if the weakest robots carry the goods
    presence: int  # the column of presence; those before it are for carrying each kind of goods
    first_resource: int  # the column of the first resource

    @staticmethod
    def of(roster: Roster, carrying: tuple[Array, Array, Array], resources: tuple[Array, Array]) -> "Skills":
        """Builds the tables. `carrying` and `resources` come from the `as_skills` of those two rules."""
        held, own_needs = _tables(roster, has_goods=carrying[1].sum(1) > 0)
        held = np.c_[carrying[0], held]
        own_needs, most_needs = np.c_[carrying[1], own_needs], np.c_[carrying[2], own_needs]
        needs, most_needs = (_shared_by_groups(roster, held, each) for each in (own_needs, most_needs))
        held = np.c_[held, resources[0]]
        needs, own_needs, most_needs = (np.c_[each, resources[1]] for each in (needs, own_needs, most_needs))

        presence, is_needed = carrying[0].shape[1], needs.any(0)
        is_needed[: presence + bool(ties.groups(roster))] = True
        first_resource = int(is_needed[: len(is_needed) - resources[0].shape[1]].sum())
        held, needs, own_needs, most_needs = (
            each[:, is_needed].copy("C") for each in (held, needs, own_needs, most_needs)
        )
        levels, species = np.unique(held, axis=0, return_inverse=True)
        suffices = np.ones((len(needs), len(levels)), bool)
        for level, need in zip(levels.T, needs.T):
            suffices[need > 0] &= need[need > 0, None] - level <= TOLERANCE
        species = species.ravel().astype(np.uint32)
        return Skills(
            species,
            levels,
            needs,
            suffices,
            as_bits(held),
            as_bits(needs),
            own_needs,
            most_needs,
            presence,
            first_resource,
        )

    @property
    def held(self) -> Array:
        """The level of each robot in each skill, as [R, skills]."""
        return self.levels[self.species]

    @property
    def is_within_reach(self) -> bool:
        """Whether the whole fleet could do each task."""
        return bool((self.needs - self.held.sum(0) <= TOLERANCE).all())

    def without_sure_carriers(self) -> "Skills":
        """Drops a task's need for one carrier where every robot has room, since any team then meets it."""
        needs, kinds = self.needs.copy(), slice(self.presence)
        has_a_team = needs[:, self.presence : self.first_resource].any(1, keepdims=True)
        needs[:, kinds] *= ~(has_a_team & (needs[:, kinds] == 1) & self.levels[:, kinds].all(0))
        return self.but(needs=needs, need_bits=as_bits(needs))

    def largest_teams(self) -> Array:
        return largest_teams(self.held, self.most_needs)

    def most_carriers(self, seats: Array) -> Array:
        """Returns the most carriers of each task. Goods are not shared where a single robot can do the whole task."""
        is_light = (self.most_needs[:, : self.presence] <= 1).all(1)
        return np.where(is_light & self.suffices.any(1), 1, seats)

    def allows(self, teams: Sequence[Sequence[int]]) -> bool:
        sizes = np.array([len(team) for team in teams], int)
        species = self.species[[robot for team in teams for robot in team]]
        supplied = np.zeros(self.needs.shape)
        np.add.at(supplied, np.repeat(np.arange(len(teams)), sizes), self.levels[species])
        return not (self.own_needs - supplied > TOLERANCE)[sizes > 0].any()

    def spare_members(self, task: int, team: list[int]) -> list[int]:
        """Returns the members of a team that could each leave it, if the others stay."""
        levels = self.levels[self.species[team]]
        is_spare = (self.own_needs[task] - levels.sum(0) + levels <= TOLERANCE).all(1)
        return [team[seat] for seat in np.flatnonzero(is_spare)]


def _shared_by_groups(roster: Roster, held: Array, own_needs: Array) -> Array:
    """Raises each task's needs to the highest in its group, since one team does the whole group.

    Optional tasks count too, if the fleet has a team for them.
    """
    needs = own_needs.copy()
    for group in ties.heeded_groups(roster, for_certain=True):
        needs[group] = needs[group].max(0)
    has_a_team = (needs - held.sum(0) <= TOLERANCE).all(1).tolist()
    for group in ties.heeded_groups(roster) if any(task.same_team_as for task in roster.tasks) else ():
        within_reach = [task for task in group if has_a_team[task]]
        needs[within_reach] = needs[within_reach].max(0, initial=0)
    return needs


def _tables(roster: Roster, has_goods: Array) -> tuple[Array, Array]:
    """Returns the robots' levels and the tasks' needs, with a column for presence and then one for each skill."""
    columns = {skill: column for column, skill in enumerate(roster.scenario.skills, 1)}
    held = np.zeros((len(roster.states), len(columns) + 1))
    for row, state in zip(held, roster.states):
        for skill, level in state.robot.skills.items():
            row[columns[skill]] = level
    held[: len(roster.shifts), 0] = 1
    needs = np.zeros((len(roster.tasks), len(columns) + 1))
    for row, task, needs_a_carrier in zip(needs, roster.tasks, has_goods):
        wanted = {skill: need for skill, need in task.needs.items() if need > TOLERANCE}
        for skill, need in wanted.items():
            row[columns[skill]] = need_less_rounding(need)
        if task.robots or task.team_size > 1 or not (wanted or needs_a_carrier or task.delivers in roster.task_numbers):
            row[0] = len(task.robots) or task.team_size
    return held, needs


@inner
def is_useful(rule: Skills, robot: int, task: int) -> bool:
    return rule.skill_bits[robot] & rule.need_bits[task] != 0


@inner
def suffices(rule: Skills, robot: int, task: int) -> bool:
    return rule.suffices[task, rule.species[robot]]
