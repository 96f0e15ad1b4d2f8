"""The columns of a robot's tables on a day that is played. `features` fills each block by name."""

from typing import Annotated, NamedTuple

from muster.worlds.blocks import Group, columns_of


class RobotRaw(NamedTuple):
    skill: Annotated[float, "The sum of its skills."]
    speed: Annotated[float, "The log of its speed over the fleet's."]
    holding: Annotated[float, "1 if it is free to work, and has no target."]
    forming: Annotated[float, "1 if it aims at a task whose team is not complete."]
    bound: Annotated[float, "1 if its team is complete, or at work."]
    absent: Annotated[float, "1 if it is out, or done with its shift."]


class EgoRaw(NamedTuple):
    elapsed: Annotated[float, "A quarter of the time since the day began."]
    quiet: Annotated[float, "Half the time since a task last came in."]
    arrivals: Annotated[float, "Twice the tasks that have come in, for each robot and unit of time."]
    backlog: Annotated[float, "Half the open tasks, for each robot."]
    travel_price: Annotated[float, "Four times the cost of a length, in values."]
    time_price: Annotated[float, "Four times the cost of a unit of makespan, in values."]
    fee: Annotated[float, "What it would cost to use me at all, in values; 0 once I am used."]


class RobotPhysics(NamedTuple):
    free_in: Annotated[float, "The time until it is likely to be free; at most 4."]
    distance: Annotated[float, "Lengths from me to where it will be free."]
    charge: Annotated[float, "The share of its battery that is used up."]
    shift_over: Annotated[float, "From 0 to 1 over the last 4 units of time of its shift."]
    remoteness: Annotated[float, "Lengths from where it will be free to the middle of the tasks so far."]


class RobotResource(NamedTuple):
    shared_skill: Annotated[float, "The skills that it and I both have."]
    pressure: Annotated[float, "A quarter of the time that the open tasks would keep the busiest of its skills busy."]
    flow: Annotated[float, "The values that have come in for its skills, for each holder and unit of time."]
    stake: Annotated[float, "Half the worth of its target, for each robot that this takes."]


class EgoResource(NamedTuple):
    choices: Annotated[float, "An eighth of the tasks that I may join."]
    best_rate: Annotated[float, "The highest `rate` among them."]
    idle_share: Annotated[float, "The share of the fleet that is `holding`."]


class RowRaw(NamedTuple):
    is_hold: Annotated[float, "1 for hold."]
    is_home: Annotated[float, "1 for the way to my end."]
    is_charger: Annotated[float, "1 for a charger."]
    is_current: Annotated[float, "1 for my present target."]
    worth: Annotated[float, "Half its prize, in values. A required task is worth 6 values."]
    duration: Annotated[float, "The duration of the task, or of a full charge."]
    need: Annotated[float, "Half the sum of its needs."]
    closes_in: Annotated[float, "Half the time until its latest start or its due time; at most 3."]


class RowPhysics(NamedTuple):
    travel: Annotated[float, "The time that I take to get there."]
    wait: Annotated[float, "The time that I would wait there."]
    slack: Annotated[float, "The time from its likely start to its latest; at most 3."]
    members: Annotated[float, "Half the other robots that aim at it. For a charger, for each plug."]
    own_cost: Annotated[float, "Twice the cost of my travel and of its lateness, in values."]
    remoteness: Annotated[float, "Lengths from where it leaves me to the middle of the tasks so far."]
    charge_after: Annotated[float, "The share of my battery that is then used up."]
    overrun: Annotated[float, "The time by which it would end after the last work that is under way."]


class RowResource(NamedTuple):
    brings: Annotated[float, "The skills that its team lacks, and that I have."]
    remaining: Annotated[float, "Half the skills that it would still lack."]
    completes: Annotated[float, "1 if its team would then lack no skill."]
    spare: Annotated[float, "My skills beyond `brings`."]
    diverted: Annotated[float, "How many of those who would have to come aim at another incomplete team."]
    team_time: Annotated[float, "A quarter of the time that those would travel and wait, in all."]
    share: Annotated[float, "My share of its worth by what I bring, less my costs, in values."]
    rate: Annotated[float, "Twice `share`, for each unit of my time until it is done, plus 0.3."]
    team_rate: Annotated[float, "As `rate`, but for all who have yet to come, with its whole worth."]
    behind_best: Annotated[float, "The highest `team_rate` of my rows, less its own."]
    rivals: Annotated[float, "Half the robots that could take my place in time; at most 2."]
    rival_lead: Annotated[float, "My arrival, less that of the first of them; from -3 to 3."]
    nearer_rival: Annotated[float, "By how many lengths the nearest of them that is not bound is nearer; at least 0."]
    next_rate: Annotated[float, "The highest `rate` of another of my rows, if I went on to it afterwards."]
    next_share: Annotated[float, "The sum of the shares of the rows that I could still do then, falling with distance."]
    forgone: Annotated[float, "Half the sum of the shares of the rows that I could then no longer do."]
    forgone_best: Annotated[float, "The highest of those shares."]
    forgone_alone: Annotated[
        float, "Half the whole worth of those rows, divided by one more than their `rivals` squared."
    ]


class Reconfiguration(NamedTuple):
    since_choice: Annotated[float, "The time since I chose my target."]
    progress: Annotated[float, "The share of the way to it that I have gone since."]
    team_gap: Annotated[float, "The skills that its team lacks, with me in it."]
    changes: Annotated[float, "Changes of target since then, for each robot."]
    asked_by_gate: Annotated[float, "1 if no event has made me due."]


BLOCKS = {
    "day": Group(ego=(RobotRaw, EgoRaw), others=(RobotRaw,), tasks=(RowRaw,)),
    "day_physics": Group(ego=(RobotPhysics,), others=(RobotPhysics,), tasks=(RowPhysics,)),
    "day_resource": Group(ego=(RobotResource, EgoResource), others=(RobotResource,), tasks=(RowResource,)),
}
GROUPS = columns_of(BLOCKS)
# A method that asks for one of the groups for building routes gets these groups on a day.
IN_PLACE_OF = {
    "raw": ("day",),
    "physics": ("day_physics",),
    "resource": ("day_resource",),
    "cfm": ("day", "day_physics"),
}


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    day: bool
    day_physics: bool
    day_resource: bool
