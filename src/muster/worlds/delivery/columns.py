"""The columns of a delivery robot's tables. `features` fills each block by name, and writes them in this order."""

from typing import Annotated, NamedTuple

from muster.worlds.blocks import Group, PerSkill, columns_of


class OtherRaw(NamedTuple):
    dx: Annotated[float, "Its x less mine, in lengths."]
    dy: Annotated[float, "Its y less mine, in lengths."]
    out: Annotated[float, "1 if it is out of service."]


class RobotRaw(NamedTuple):
    speed: Annotated[float, "Its speed over the mean speed."]
    capacity: Annotated[float, "Its capacity, in cargoes."]
    load: Annotated[float, "Its load, in cargoes."]
    load_share: Annotated[float, "Load over capacity; 1 without any capacity."]
    skill: Annotated[float, "The sum of its skills."]
    holding: Annotated[float, "1 if it has no target."]
    to_depot: Annotated[float, "1 if its target is a depot."]
    to_task: Annotated[float, "1 if its target is a task."]


class OtherPhysics(NamedTuple):
    distance: Annotated[float, "Its distance from me, in lengths."]
    same_target: Annotated[float, "1 if its target is the same task as mine."]


class RobotPhysics(NamedTuple):
    arrival: Annotated[float, "Trips until it is at its target."]
    present: Annotated[float, "1 if it is at its target."]
    waited: Annotated[float, "Trips since it arrived or last unloaded, while it is there."]
    refill_time: Annotated[float, "Trips that filling up would take."]
    unload_time: Annotated[float, "Trips that unloading all would take."]


class EgoPhysics(NamedTuple):
    backlog: Annotated[float, "Half the cargoes left at known tasks, for each robot of my fleet."]


class OtherResource(NamedTuple):
    shared_skill: Annotated[float, "The skills that it and I both have."]


class RobotResource(NamedTuple):
    target_gap: Annotated[float, "The skills that its target's team lacks without me."]
    target_left: Annotated[float, "Half the cargoes left at its target."]
    target_load: Annotated[float, "Half the cargoes that its target's team brings without me."]
    key_member: Annotated[float, "1 if its task's team would lack a skill of its own without it and me."]


class EgoRivals(NamedTuple):
    lead: Annotated[float, "The cargoes that my fleet has delivered beyond the rival's, for each robot."]


class OtherRivals(NamedTuple):
    is_rival: Annotated[float, "1 if it is of the other fleet, whose targets are hidden."]


class RowRaw(NamedTuple):
    dx: Annotated[float, "Its x less mine, in lengths; 0 for hold."]
    dy: Annotated[float, "Its y less mine, in lengths; 0 for hold."]
    is_hold: Annotated[float, "1 for hold."]
    is_depot: Annotated[float, "1 for a depot."]
    is_task: Annotated[float, "1 for a task."]
    left: Annotated[float, "Half the cargoes still to deliver."]
    need: Annotated[float, "Half the sum of its needs."]
    is_current: Annotated[float, "1 if it is my target."]
    was_last: Annotated[float, "1 for the task where I last stood."]


class RowPhysics(NamedTuple):
    travel: Annotated[float, "Trips that I take to get there."]
    here: Annotated[float, "1 if I am there."]
    onward: Annotated[
        float, "Lengths from a task to the nearest depot with stock, or from a depot to the nearest known task."
    ]
    detour: Annotated[float, "Lengths by this depot back to my last task, if that is unfinished."]
    members: Annotated[float, "Half the number of others who aim at this task."]
    latest_arrival: Annotated[float, "Trips until the last of those who aim at it is there."]
    wait: Annotated[float, "Trips by which I would be there before the last member."]
    lateness: Annotated[float, "Trips by which I would be there after the last member."]
    rank: Annotated[float, "The share of my 7 nearest teammates that could be at this task before me."]


class RowResource(NamedTuple):
    committed: Annotated[float, "Half the cargoes that its members bring."]
    uncovered: Annotated[float, "Half the cargoes left beyond those."]
    brings: Annotated[float, "The uncovered cargoes that I would bring or, at a depot, the cargoes that I would load."]
    finishes: Annotated[float, "1 if my load is all that is uncovered, or more."]
    returning: Annotated[float, "Half the capacity, in cargoes, of those who have gone from this task to a depot."]
    gap: Annotated[float, "Half the skills that its members lack."]
    closes: Annotated[float, "The skills of that gap that I have."]
    opens: Annotated[float, "1 if there is a gap, and I close all of it."]
    remaining: Annotated[float, "Half the gap that I would leave."]
    is_covered: Annotated[float, "1 for a task without a gap."]
    fits: Annotated[float, "The skills of its needs that I have."]
    help_time: Annotated[
        float, "Trips until a near teammate could bring a skill that I would leave lacking; at most 4."
    ]
    yield_: Annotated[float, "Half of (`brings` + `unlocks`) / (0.25 + the trips until work could start)."]


class RowTransition(NamedTuple):
    unlocks: Annotated[float, "The cargoes of its members that are needed, times the share of the gap that I close."]
    advances: Annotated[float, "The share of what is left that I would bring."]
    leaves_gap: Annotated[float, "The skills that my present task would lack if I left it for this."]
    strands: Annotated[float, "The cargoes of that task's team, if it would lack any."]
    wasted_travel: Annotated[float, "Lengths that I have gone towards the task that I would leave."]


class RowRivals(NamedTuple):
    rival_travel: Annotated[float, "Trips until a loaded rival could be at this task; at most 4."]
    rival_lead: Annotated[float, "`travel` less `rival_travel`."]
    rival_sooner: Annotated[float, "Half the cargoes of the rivals that could be there before me."]
    rival_load_here: Annotated[float, "The cargoes of the rivals that are there."]


class EgoRadio(NamedTuple):
    hears_nobody: Annotated[float, "1 if I have heard nothing since my last slot."]
    silence: Annotated[float, "Trips since I last heard anybody."]
    mean_age: Annotated[float, "The mean `age` of my teammates' records."]
    lull: Annotated[float, "Half the trips since I last learned that goods had been delivered."]


class OtherRadio(NamedTuple):
    age: Annotated[float, "Trips since its record was made."]
    overdue: Annotated[float, "Trips since it should have reached its target, by that record."]


class RowRadio(NamedTuple):
    age: Annotated[float, "A quarter of the trips since what is left was seen."]
    members_age: Annotated[float, "The `age` of the oldest record among its members."]


class Reconfiguration(NamedTuple):
    since_choice: Annotated[float, "Trips since I last chose."]
    progress: Annotated[float, "The share of the way to my target that I have gone since."]
    team_gap: Annotated[float, "The skills that my target's team lacks, with me in it."]
    changes: Annotated[float, "Changes of target and finished tasks since then, for each robot."]
    asked_by_gate: Annotated[float, "1 if no event has made me due."]


SKILL = PerSkill("skill:", "Its level of that skill.")
NEED = PerSkill("need:", "The level that the task needs.")
GAP = PerSkill("gap:", "The level that its team lacks without me.")
BLOCKS = {
    "raw": Group(ego=(RobotRaw,), others=(OtherRaw, RobotRaw), tasks=(RowRaw,)),
    "physics": Group(ego=(RobotPhysics, EgoPhysics), others=(OtherPhysics, RobotPhysics), tasks=(RowPhysics,)),
    "resource": Group(ego=(RobotResource,), others=(OtherResource, RobotResource), tasks=(RowResource,)),
    "transition": Group(tasks=(RowTransition,)),
    "rivals": Group(ego=(EgoRivals,), others=(OtherRivals,), tasks=(RowRivals,)),
    "skills": Group(ego=(SKILL,), others=(SKILL,), tasks=(NEED, GAP)),
    "radio": Group(ego=(EgoRadio,), others=(OtherRadio,), tasks=(RowRadio,)),
}
GROUPS = columns_of(BLOCKS)


class Wanted(NamedTuple):
    """Which of `GROUPS` to write. The radio's columns are written by a kernel of their own."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    rivals: bool
    skills: bool
