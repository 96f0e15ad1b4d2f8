"""What a delivery robot sees. Times are in typical trips, loads in mean capacities, skills in typical levels."""

from typing import NamedTuple

import numpy as np

from muster.worlds.compiled import CEILING, Record, cap, distance, flag, kernel, least, most, put
from muster.worlds.contract import IDLE, PLACE, TASK, Array, Columns, Observation
from muster.worlds.delivery.commitments import Scratch, call_for_help, find_helpers, is_visible, tally_commitments
from muster.worlds.delivery.tables import DUE, HOLD, Tables
from muster.worlds.scenario import TOLERANCE
from muster.worlds.skills import overlap, put_skills, weigh

_ROBOT = {
    "raw": ("speed", "capacity", "load", "load_share", "skill", "holding", "to_depot", "to_task"),
    "physics": ("arrival", "present", "waited", "refill_time", "unload_time"),
    "resource": ("target_gap", "target_left", "target_load", "key_member"),
    "skills": ("skill:",),
}
GROUPS = {
    "raw": Columns(
        ego=_ROBOT["raw"],
        others=("dx", "dy", "out", *_ROBOT["raw"]),
        tasks=("dx", "dy", "is_hold", "is_depot", "is_task", "left", "need", "is_current", "was_last"),
    ),
    "physics": Columns(
        ego=(*_ROBOT["physics"], "backlog"),
        others=("distance", "same_target", *_ROBOT["physics"]),
        tasks=("travel", "here", "onward", "detour", "members", "latest_arrival", "wait", "lateness", "rank"),
    ),
    "resource": Columns(
        ego=_ROBOT["resource"],
        others=("shared_skill", *_ROBOT["resource"]),
        tasks=(
            *("committed", "uncovered", "brings", "finishes", "returning"),
            *("gap", "closes", "opens", "remaining", "is_covered", "fits"),
            *("help_time", "yield"),
        ),
    ),
    "transition": Columns(tasks=("unlocks", "advances", "leaves_gap", "strands", "wasted_travel")),
    "rivals": Columns(
        ego=("lead",), others=("is_rival",), tasks=("rival_travel", "rival_lead", "rival_sooner", "rival_load_here")
    ),
    "skills": Columns(ego=_ROBOT["skills"], others=_ROBOT["skills"], tasks=("need:", "gap:")),
}
RECONFIGURATION = ("since_choice", "progress", "team_gap", "changes", "asked_by_gate")


class Wanted(NamedTuple):
    """Which of `GROUPS` to write."""

    raw: bool
    physics: bool
    resource: bool
    transition: bool
    rivals: bool
    skills: bool


@kernel
def _describe_robot(
    tables: Tables, index: int, me: int, slot: int, backlog: float, wanted: Wanted, scratch: Scratch, out: Array
) -> None:
    """Writes `ego` when the robot is me, and otherwise its row of `others`."""
    episode, weights, levels = tables.episodes[index], tables.skill_weights[index], tables.skills[index, slot]
    robot, mine = tables.robots[index, slot], tables.robots[index, me]
    # A rival's target is hidden, and so is all that follows from it.
    rival = robot.team != mine.team
    target, present = (HOLD, False) if rival else (robot.target, robot.present)
    per_trip, per_cargo, at_task = 1 / episode.trip, 1 / episode.cargo, target >= episode.first_task
    at = 0
    if wanted.raw:
        if slot != me:
            dx, dy = (robot.x - mine.x) / episode.length, (robot.y - mine.y) / episode.length
            at = put(out, at, (cap(dx), cap(dy), flag(robot.out)))
        share = robot.load / robot.capacity if robot.capacity else 1.0
        at = put(out, at, (robot.speed / episode.speed, cap(robot.capacity * per_cargo), cap(robot.load * per_cargo)))
        at = put(out, at, (share, cap(weigh(levels, weights)), flag(target == HOLD and not rival)))
        at = put(out, at, (flag(target != HOLD and not at_task), flag(at_task)))
    if wanted.physics:
        if slot != me:
            at = put(out, at, (cap(scratch.ranges[slot] / episode.length), flag(at_task and target == mine.target)))
        waited = episode.step - robot.idle_since if present else 0
        at = put(out, at, (cap(scratch.arrivals[slot] * per_trip), flag(present), cap(waited * per_trip)))
        at = put(out, at, ((robot.capacity - robot.load) / robot.rate * per_trip, robot.load / robot.rate * per_trip))
        if slot == me:
            at = put(out, at, (cap(backlog * per_cargo / tables.fleets[index, mine.team].robots / 2),))
    if wanted.resource:
        if slot != me:
            at = put(out, at, (cap(overlap(levels, tables.skills[index, me], weights)),))
        gaps, promised = scratch.gaps[target], scratch.commitments[target]
        key_member = False
        for skill in range(len(weights)):
            # The gaps count every robot but me.
            key_member |= levels[skill] > 0 and gaps[skill] + (levels[skill] if slot != me else 0.0) > TOLERANCE
        left = tables.rows[index, target].left
        at = put(out, at, (cap(weigh(gaps, weights)), cap(left * per_cargo / 2), cap(promised.load * per_cargo / 2)))
        at = put(out, at, (flag(at_task and key_member),))
    if wanted.rivals:
        lead = tables.fleets[index, mine.team].sent - tables.fleets[index, 1 - mine.team].sent
        at = put(out, at, (cap(lead * per_cargo / episode.robots) if slot == me else flag(rival),))
    if wanted.skills:
        put_skills(out, at, levels, weights)


@kernel
def _describe_row(
    tables: Tables, index: int, me: int, row: int, helpers: Array, wanted: Wanted, scratch: Scratch, out: Array
) -> float:
    """Writes a row of `tasks`, and returns its utility: what I could deliver or help with for each trip."""
    episode, rows, weights = tables.episodes[index], tables.rows[index], tables.skill_weights[index]
    robot, levels, promised, gaps = (
        tables.robots[index, me],
        tables.skills[index, me],
        scratch.commitments[row],
        scratch.gaps[row],
    )
    site, is_task, needs = rows[row], row >= episode.first_task, tables.needs[index, row]
    per_trip, per_cargo, per_length = 1 / episode.trip, 1 / episode.cargo, 1 / episode.length
    dx, dy = (site.x - robot.x, site.y - robot.y) if row != HOLD else (0.0, 0.0)
    length = np.sqrt(dx * dx + dy * dy)
    travel = length / robot.speed
    need = fits = gap = closes = 0.0
    lacking = 0
    for skill in range(len(weights)):
        short = gaps[skill] if gaps[skill] > TOLERANCE else 0.0
        need += needs[skill] * weights[skill]
        fits += least(levels[skill], needs[skill]) * weights[skill]
        gap += short * weights[skill]
        closes += least(levels[skill], short) * weights[skill]
        lacking |= (short - levels[skill] > TOLERANCE) << skill
    remaining = gap - closes
    uncovered = most(site.left - promised.load, 0.0)
    brings = least(robot.load, uncovered) if is_task else (robot.capacity - robot.load) * flag(row != HOLD)
    unlocks = least(promised.load, site.left) * closes / gap if gap else 0.0
    nearer, help_time = call_for_help(helpers, row, site, travel, lacking) if is_task else (0.0, 0.0)
    start = most(most(travel, help_time), promised.latest if is_task and gap > 0 else 0.0)
    utility = cap((brings + unlocks) * per_cargo / (0.25 + start * per_trip) / 2)

    at = 0
    if wanted.raw:
        at = put(out, at, (cap(dx * per_length), cap(dy * per_length), flag(row == HOLD)))
        at = put(out, at, (flag(row != HOLD and not is_task), flag(is_task), cap(site.left * per_cargo / 2)))
        at = put(out, at, (cap(need / 2), flag(row == robot.target), flag(is_task and row == robot.last_task)))
    if wanted.physics:
        onward, detour = site.onward, 0.0
        if row != HOLD and not is_task:
            onward, detour = _look_past_depot(episode, robot, rows, site, length)
        latest = promised.latest * per_trip
        at = put(out, at, (cap(travel * per_trip), flag(row != HOLD and length == 0), cap(onward * per_length)))
        at = put(out, at, (cap(detour * per_length), cap(promised.members / 2) * flag(is_task), cap(latest)))
        wait = cap(latest - travel * per_trip) if is_task and promised.members else 0.0
        at = put(out, at, (most(wait, 0.0), most(-wait, 0.0), nearer))
    if wanted.resource:
        finishes = is_task and uncovered > 0 and robot.load >= uncovered
        at = put(out, at, (cap(promised.load * per_cargo / 2), cap(uncovered * per_cargo / 2), cap(brings * per_cargo)))
        at = put(out, at, (flag(finishes), cap(promised.returning * per_cargo / 2) * flag(is_task), cap(gap / 2)))
        at = put(out, at, (cap(closes), flag(gap > 0) * flag(lacking == 0), cap(remaining / 2)))
        at = put(out, at, (flag(is_task and gap == 0), cap(fits)))
        at = put(out, at, (least(help_time * per_trip, CEILING / 2), utility))
    if wanted.transition:
        leaving = row != robot.target and robot.target >= episode.first_task
        behind = overlap(levels, scratch.gaps[robot.target], weights) if leaving else 0.0
        stranded = scratch.commitments[robot.target].load if behind else 0.0
        wasted = most(robot.chosen_from - scratch.arrivals[me] * robot.speed, 0.0) if leaving else 0.0
        at = put(out, at, (cap(unlocks * per_cargo), brings / site.left if is_task else 0.0, cap(behind)))
        at = put(out, at, (cap(stranded * per_cargo), cap(wasted * per_length)))
    if wanted.rivals:
        at = put(out, at, _rival_threat(tables, index, robot.team, row, travel) if is_task else (0.0, 0.0, 0.0, 0.0))
    if wanted.skills:
        put_skills(out, put_skills(out, at, needs, weights), gaps, weights)
    return utility


@kernel
def _rival_threat(tables: Tables, index: int, team: int, row: int, travel: float) -> tuple[float, ...]:
    """How soon a loaded rival could be at a task, how much before me, the load that could, and the load there."""
    episode, soonest, sooner, here = tables.episodes[index], np.inf, 0.0, 0.0
    for robot in tables.robots[index, : episode.robots]:
        if robot.team != team and robot.load > TOLERANCE and not robot.out:
            time = distance(robot, tables.rows[index, row]) / robot.speed
            soonest, sooner, here = (
                least(soonest, time),
                sooner + robot.load * (time < travel),
                here + robot.load * (time == 0),
            )
    soonest, per_cargo = least(soonest / episode.trip, CEILING / 2), 1 / episode.cargo
    return soonest, cap(travel / episode.trip - soonest), cap(sooner * per_cargo / 2), cap(here * per_cargo)


@kernel
def _look_past_depot(episode: Record, robot: Record, rows: Array, depot: Record, length: float) -> tuple[float, float]:
    """A depot's distance to the nearest work, and the round trip by it back to my last task."""
    onward = np.inf
    for task in rows[episode.first_task : episode.rows]:
        if is_visible(episode, task):
            onward = least(onward, (task.x - depot.x) ** 2 + (task.y - depot.y) ** 2)
    last = rows[robot.last_task]
    return np.sqrt(onward), length + distance(depot, last) if last.left > 0 else 0.0


@kernel
def observe(tables: Tables, episodes: Array, slots: Array, wanted: Wanted, scratch: Scratch, out: Observation) -> None:
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        episode, robot, rows = tables.episodes[index], tables.robots[index, me], tables.rows[index]
        weights, levels = tables.skill_weights[index], tables.skills[index, me]
        tally_commitments(tables, index, robot.team, me, scratch)
        helpers = scratch.helpers[: find_helpers(tables, index, me, scratch)]
        backlog = 0.0
        for row in range(episode.rows):
            if row < episode.first_task:
                out.row_type[decider, row] = IDLE if row == HOLD else PLACE
                out.legal[decider, row] = row == HOLD or robot.load < robot.capacity - TOLERANCE
            elif is_visible(episode, rows[row]):
                out.row_type[decider, row] = TASK
                out.legal[decider, row] = (
                    robot.load > TOLERANCE or overlap(levels, tables.needs[index, row], weights) > 0
                )
                backlog += rows[row].left
            else:
                continue
            out.tasks_mask[decider, row] = True
            utility = _describe_row(tables, index, me, row, helpers, wanted, scratch, out.tasks[decider, row])
            if out.utility.shape[1]:
                out.utility[decider, row] = utility
        for slot in range(episode.robots):
            columns = out.ego[decider] if slot == me else out.others[decider, slot]
            _describe_robot(tables, index, me, slot, backlog, wanted, scratch, columns)
            if slot != me:
                other = tables.robots[index, slot]
                out.others_mask[decider, slot], out.rival[decider, slot] = True, other.team != robot.team
                out.others_row[decider, slot] = other.target if other.team == robot.team else -1
        out.current[decider], out.free[decider], out.kind[decider] = (robot.target, robot.asked == DUE, robot.kind)
        if out.reconfiguration.shape[1]:
            ahead, gaps = scratch.arrivals[me] * robot.speed, scratch.gaps[robot.target]
            context = (
                cap((episode.step - robot.chosen_at) / episode.trip),
                1 - ahead / robot.chosen_from if robot.target != HOLD and robot.chosen_from else 1.0,
                cap(weigh(gaps, weights) - overlap(levels, gaps, weights)),
                cap((tables.fleets[index, robot.team].changes - robot.changes_seen) / episode.robots),
                flag(robot.asked != DUE),
            )
            put(out.reconfiguration[decider], 0, context)
