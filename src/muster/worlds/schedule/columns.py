"""The columns of a schedule robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import Annotated, NamedTuple

from muster.worlds.blocks import Group, PerSkill, columns_of


class RobotRaw(NamedTuple):
    dx: Annotated[float, "Lengths along x from me to where it will be free."]
    dy: Annotated[float, "The same along y."]
    skill: Annotated[float, "The sum of its skills."]
    waiting: Annotated[float, "1 if it waits for the rest of a team."]
    passed: Annotated[float, "1 if it has passed."]


class EgoRaw(NamedTuple):
    backlog: Annotated[float, "The tasks without a complete team, for each robot."]


class RobotPhysics(NamedTuple):
    free_in: Annotated[float, "The time until it is likely to be free."]
    distance: Annotated[float, "Lengths from me to where it will be free."]
    way_home: Annotated[float, "The time from there to its end."]
    slack: Annotated[float, "The makespan so far, less the time at which it could be home."]


class RobotResource(NamedTuple):
    shared_skill: Annotated[float, "The skills that it and I both have."]
    pressure: Annotated[float, "The latest horizon of its skills, less the latest of all: 0 or below."]
    team_gap: Annotated[float, "Half the skills that the team that it waits in lacks."]


class EgoResource(NamedTuple):
    half_filled: Annotated[float, "Four times the teams that are begun but not complete, for each robot."]
    horizon: Annotated[float, "A quarter of the time until the latest horizon."]


class RobotCfm(NamedTuple):
    travel_left: Annotated[float, "The time until it arrives."]
    work_left: Annotated[float, "The time of work that it has left."]
    waited: Annotated[float, "The time that it has waited for its team."]
    cfm_dx: Annotated[float, "As `dx`."]
    cfm_dy: Annotated[float, "As `dy`."]
    working: Annotated[float, "1 if it has work left."]


class RowRaw(NamedTuple):
    dx: Annotated[float, "Its x less mine, in lengths."]
    dy: Annotated[float, "Its y less mine, in lengths."]
    is_pass: Annotated[float, "1 for pass, whose other columns are 0."]
    duration: Annotated[float, "The task's duration."]
    need: Annotated[float, "Half the sum of its needs."]
    blocked: Annotated[float, "1 if it has to wait for another task."]


class RowPhysics(NamedTuple):
    travel: Annotated[float, "The time that I take to get there."]
    members: Annotated[float, "Half the number of robots in its team."]
    lateness: Annotated[float, "The time by which I would be there after its last member."]
    way_home: Annotated[float, "My time from there to my end."]
    homeward: Annotated[float, "The time by which it brings me nearer to my end."]
    chain: Annotated[float, "Half the longest run of durations among the tasks that must follow it."]


class RowResource(NamedTuple):
    gap: Annotated[float, "Half the skills that its team lacks."]
    closes: Annotated[float, "The skills of that gap that I have."]
    completes: Annotated[float, "1 if I may join, and would complete the team."]
    spare: Annotated[float, "My skills beyond `closes`."]
    pressure: Annotated[float, "The latest horizon of the skills in its gap, less the latest of all."]
    crowd: Annotated[float, "Half the demand from nearby tasks for the skill of mine that is most wanted there."]
    is_legal: Annotated[float, "1 if I may join."]


class RowOutlook(NamedTuple):
    """What would follow if the deciding robot joined the task. All are 0 where it may not join."""

    start: Annotated[float, "If I may join: the time until it could start."]
    wait: Annotated[float, "If I may join: the time that I would wait there."]
    rival_lead: Annotated[float, "If I may join: my arrival less that of another who could take my place; at least -4."]
    delay: Annotated[float, "If I may join: half the time that its members would wait, in all."]
    team_travel: Annotated[float, "If I may join: half the travel time of those who would still have to come."]
    team_wait: Annotated[float, "If I may join: half the time that those would wait."]
    rise: Annotated[float, "If I may join: the time by which my way home from it would raise the makespan."]
    overrun: Annotated[
        float, "If I may join: half the time by which I would be home after the latest horizon; at least -2."
    ]


class RowTransition(NamedTuple):
    filled_share: Annotated[float, "The share of its needs that would be met with me."]
    releases: Annotated[float, "`members`, if I would complete the team."]
    opens_team: Annotated[float, "1 if I would be its first member, and have to wait for more."]


class RowCfm(NamedTuple):
    cfm_duration: Annotated[float, "As `duration`."]
    cfm_travel: Annotated[float, "As `travel`."]
    cfm_dx: Annotated[float, "As `dx`."]
    cfm_dy: Annotated[float, "As `dy`."]
    complete: Annotated[float, "1 if its team is complete."]


SKILL = PerSkill("skill:", "Its level of that skill.")
NEED = PerSkill("need:", "The level that the task needs.")
GAP = PerSkill("gap:", "The level that its team lacks without me.")
CFM_SKILL = PerSkill("cfm_skill:", "As `skill:`.")
CFM_NEED = PerSkill("cfm_need:", "As `need:`.")
CFM_GAP = PerSkill("cfm_gap:", "As `gap:`.")
BLOCKS = {
    "raw": Group(ego=(RobotRaw, EgoRaw), others=(RobotRaw,), tasks=(RowRaw,)),
    "physics": Group(ego=(RobotPhysics,), others=(RobotPhysics,), tasks=(RowPhysics,)),
    "resource": Group(ego=(RobotResource, EgoResource), others=(RobotResource,), tasks=(RowResource, RowOutlook)),
    "transition": Group(tasks=(RowTransition,)),
    "skills": Group(ego=(SKILL,), others=(SKILL,), tasks=(NEED, GAP)),
    # This group has exactly the inputs of HeteroMRTA's network.
    "cfm": Group(
        ego=(RobotCfm, CFM_SKILL),
        others=(RobotCfm, CFM_SKILL),
        tasks=(RowCfm, CFM_GAP, CFM_NEED),
    ),
}
GROUPS = columns_of(BLOCKS)
OUTLOOK_COLUMNS = len(RowOutlook._fields)


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    skills: bool
    cfm: bool
