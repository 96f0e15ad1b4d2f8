"""What a delivery robot sees. Times are in typical trips, loads in mean capacities, skills in typical levels."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import CEILING, Record, cap, distance, flag, fmax, fmin, kernel, put
from muster.worlds.contract import IDLE, PLACE, TASK, Observation
from muster.worlds.delivery.columns import (
    EgoPhysics,
    EgoRivals,
    OtherPhysics,
    OtherRaw,
    OtherResource,
    OtherRivals,
    Reconfiguration,
    RobotPhysics,
    RobotRaw,
    RobotResource,
    RowPhysics,
    RowRaw,
    RowResource,
    RowRivals,
    RowTransition,
    Wanted,
)
from muster.worlds.delivery.commitments import (
    Scratch,
    estimate_help,
    find_helpers,
    has_stock_for,
    is_in_range,
    is_visible,
    tally_commitments,
)
from muster.worlds.delivery.events import is_empty
from muster.worlds.delivery.tables import DUE, HOLD, Tables
from muster.worlds.skills import overlap, put_skills, weigh


@kernel
def _describe_robot(
    tables: Tables, index: int, me: int, slot: int, backlog: float, wanted: Wanted, scratch: Scratch, out: Array
) -> None:
    """Writes `ego` if `slot` is the deciding robot, and otherwise that robot's row of `others`."""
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
            at = put(out, at, OtherRaw(dx=cap(dx), dy=cap(dy), out=flag(robot.out)))
        raw = RobotRaw(
            speed=robot.speed / episode.speed,
            capacity=cap(robot.capacity * per_cargo),
            load=cap(robot.load * per_cargo),
            load_share=robot.load / robot.capacity if robot.capacity else 1.0,
            skill=cap(weigh(levels, weights)),
            holding=flag(target == HOLD and not rival),
            to_depot=flag(target != HOLD and not at_task),
            to_task=flag(at_task),
        )
        at = put(out, at, raw)
    if wanted.physics:
        if slot != me:
            away, same_target = scratch.ranges[slot] / episode.length, at_task and target == mine.target
            at = put(out, at, OtherPhysics(distance=cap(away), same_target=flag(same_target)))
        physics = RobotPhysics(
            arrival=cap(scratch.arrivals[slot] * per_trip),
            present=flag(present),
            waited=cap((episode.step - robot.idle_since if present else 0) * per_trip),
            refill_time=(robot.capacity - robot.load) / robot.rate * per_trip,
            unload_time=robot.load / robot.rate * per_trip,
        )
        at = put(out, at, physics)
        if slot == me:
            at = put(out, at, EgoPhysics(backlog=cap(backlog * per_cargo / tables.fleets[index, mine.team].robots / 2)))
    if wanted.resource:
        if slot != me:
            at = put(out, at, OtherResource(shared_skill=cap(overlap(levels, tables.skills[index, me], weights))))
        gaps, key_member = scratch.gaps[target], False
        for skill in range(len(weights)):
            # The gaps count every robot but the deciding one.
            key_member |= levels[skill] > 0 and gaps[skill] + (levels[skill] if slot != me else 0.0) > TOLERANCE
        resource = RobotResource(
            target_gap=cap(weigh(gaps, weights)),
            target_left=cap(tables.rows[index, target].left * per_cargo / 2),
            target_load=cap(scratch.commitments[target].load * per_cargo / 2),
            key_member=flag(at_task and key_member),
        )
        at = put(out, at, resource)
    if wanted.rivals and slot == me:
        lead = tables.fleets[index, mine.team].sent - tables.fleets[index, 1 - mine.team].sent
        at = put(out, at, EgoRivals(lead=cap(lead * per_cargo / episode.robots)))
    elif wanted.rivals:
        at = put(out, at, OtherRivals(is_rival=flag(rival)))
    if wanted.skills:
        put_skills(out, at, levels, weights)


@kernel
def _describe_row(
    tables: Tables, index: int, me: int, row: int, helpers: Array, wanted: Wanted, scratch: Scratch, out: Array
) -> float:
    """Writes a row of `tasks`, and returns its utility: the goods that the robot could bring or unlock per trip."""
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
        fits += fmin(levels[skill], needs[skill]) * weights[skill]
        gap += short * weights[skill]
        closes += fmin(levels[skill], short) * weights[skill]
        lacking |= (short - levels[skill] > TOLERANCE) << skill
    remaining = gap - closes
    uncovered = fmax(site.left - promised.load, 0.0)
    brings = fmin(robot.load, uncovered) if is_task else (robot.capacity - robot.load) * flag(row != HOLD)
    unlocks = fmin(promised.load, site.left) * closes / gap if gap else 0.0
    nearer, help_time = estimate_help(helpers, row, site, travel, lacking) if is_task else (0.0, 0.0)
    start = fmax(fmax(travel, help_time), promised.latest if is_task and gap > 0 else 0.0)
    utility = cap((brings + unlocks) * per_cargo / (0.25 + start * per_trip) / 2)

    at = 0
    if wanted.raw:
        raw = RowRaw(
            dx=cap(dx * per_length),
            dy=cap(dy * per_length),
            is_hold=flag(row == HOLD),
            is_depot=flag(row != HOLD and not is_task),
            is_task=flag(is_task),
            left=cap(site.left * per_cargo / 2),
            need=cap(need / 2),
            is_current=flag(row == robot.target),
            was_last=flag(is_task and row == robot.last_task),
        )
        at = put(out, at, raw)
    if wanted.physics:
        onward, detour = site.onward, 0.0
        if row != HOLD and not is_task:
            onward, detour = _look_past_depot(episode, robot, rows, site, length)
        latest = promised.latest * per_trip
        wait = cap(latest - travel * per_trip) if is_task and promised.members else 0.0
        physics = RowPhysics(
            travel=cap(travel * per_trip),
            here=flag(row != HOLD and length == 0),
            onward=cap(onward * per_length),
            detour=cap(detour * per_length),
            members=cap(promised.members / 2) * flag(is_task),
            latest_arrival=cap(latest),
            wait=fmax(wait, 0.0),
            lateness=fmax(-wait, 0.0),
            rank=nearer,
        )
        at = put(out, at, physics)
    if wanted.resource:
        resource = RowResource(
            committed=cap(promised.load * per_cargo / 2),
            uncovered=cap(uncovered * per_cargo / 2),
            brings=cap(brings * per_cargo),
            finishes=flag(is_task and uncovered > 0 and robot.load >= uncovered),
            returning=cap(promised.returning * per_cargo / 2) * flag(is_task),
            gap=cap(gap / 2),
            closes=cap(closes),
            opens=flag(gap > 0) * flag(lacking == 0),
            remaining=cap(remaining / 2),
            is_covered=flag(is_task and gap == 0),
            fits=cap(fits),
            help_time=fmin(help_time * per_trip, CEILING / 2),
            yield_=utility,
        )
        at = put(out, at, resource)
    if wanted.transition:
        leaving = row != robot.target and robot.target >= episode.first_task
        behind = overlap(levels, scratch.gaps[robot.target], weights) if leaving else 0.0
        stranded = scratch.commitments[robot.target].load if behind else 0.0
        wasted = fmax(robot.chosen_from - scratch.arrivals[me] * robot.speed, 0.0) if leaving else 0.0
        transition = RowTransition(
            unlocks=cap(unlocks * per_cargo),
            advances=brings / site.left if is_task else 0.0,
            leaves_gap=cap(behind),
            strands=cap(stranded * per_cargo),
            wasted_travel=cap(wasted * per_length),
        )
        at = put(out, at, transition)
    if wanted.rivals:
        threat = _rival_threat(tables, index, me, row, travel) if is_task else RowRivals(0.0, 0.0, 0.0, 0.0)
        at = put(out, at, threat)
    if wanted.skills:
        put_skills(out, put_skills(out, at, needs, weights), gaps, weights)
    return utility


@kernel
def _rival_threat(tables: Tables, index: int, me: int, row: int, travel: float) -> RowRivals:
    """Returns the columns that say how soon loaded rivals could be at a task, and with how much."""
    episode, soonest, sooner, here = tables.episodes[index], np.inf, 0.0, 0.0
    for slot, robot in enumerate(tables.robots[index, : episode.robots]):
        is_threat = robot.team != tables.robots[index, me].team and robot.load > TOLERANCE and not robot.out
        if is_threat and is_in_range(tables, index, me, slot):
            time = distance(robot, tables.rows[index, row]) / robot.speed
            soonest, sooner, here = (
                fmin(soonest, time),
                sooner + robot.load * (time < travel),
                here + robot.load * (time == 0),
            )
    soonest, per_cargo = fmin(soonest / episode.trip, CEILING / 2), 1 / episode.cargo
    return RowRivals(
        rival_travel=soonest,
        rival_lead=cap(travel / episode.trip - soonest),
        rival_sooner=cap(sooner * per_cargo / 2),
        rival_load_here=cap(here * per_cargo),
    )


@kernel
def _look_past_depot(episode: Record, robot: Record, rows: Array, depot: Record, length: float) -> tuple[float, float]:
    """Returns a depot's distance to the nearest task, and the robot's way by that depot back to its last task."""
    onward = np.inf
    for task in rows[episode.first_task : episode.rows]:
        if is_visible(episode, task):
            onward = fmin(onward, (task.x - depot.x) ** 2 + (task.y - depot.y) ** 2)
    last = rows[robot.last_task]
    return np.sqrt(onward), length + distance(depot, last) if last.left > 0 else 0.0


@kernel
def _changes_heard(tables: Tables, index: int, me: int) -> int:
    """Counts the changes that a robot knows of since its last choice.

    With a limited range, it counts the teammates within range that have chosen after it.
    """
    episode, mine = tables.episodes[index], tables.robots[index, me]
    if not episode.communication_range:
        return tables.fleets[index, mine.team].changes - mine.changes_seen
    count = 0
    for slot, robot in enumerate(tables.robots[index, : episode.robots]):
        count += (
            robot.team == mine.team and robot.changes_seen > mine.changes_seen and is_in_range(tables, index, me, slot)
        )
    return count


@kernel
def observe(tables: Tables, episodes: Array, slots: Array, wanted: Wanted, scratch: Scratch, out: Observation) -> None:
    """Fills in the observation of each deciding robot, given by its episode and its slot."""
    for decider, (index, me) in enumerate(zip(episodes, slots)):
        episode, robot, rows = tables.episodes[index], tables.robots[index, me], tables.rows[index]
        weights, levels = tables.skill_weights[index], tables.skills[index, me]
        tally_commitments(tables, index, robot.team, me, scratch)
        helpers = scratch.helpers[: find_helpers(tables, index, me, scratch)]
        backlog = 0.0
        for row in range(episode.rows):
            if row < episode.first_task and not is_empty(rows[row]):
                out.row_type[decider, row] = IDLE if row == HOLD else PLACE
                has_room = robot.load < robot.capacity - TOLERANCE
                out.legal[decider, row] = row == HOLD or (has_room and has_stock_for(tables, index, me, row, scratch))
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
            if not is_in_range(tables, index, me, slot):
                continue
            columns = out.ego[decider] if slot == me else out.others[decider, slot]
            _describe_robot(tables, index, me, slot, backlog, wanted, scratch, columns)
            if slot != me:
                other = tables.robots[index, slot]
                out.others_mask[decider, slot], out.rival[decider, slot] = True, other.team != robot.team
                out.others_row[decider, slot] = other.target if other.team == robot.team else -1
        out.current[decider], out.free[decider], out.kind[decider] = (robot.target, robot.asked == DUE, robot.kind)
        if out.reconfiguration.shape[1]:
            ahead, gaps = scratch.arrivals[me] * robot.speed, scratch.gaps[robot.target]
            context = Reconfiguration(
                since_choice=cap((episode.step - robot.chosen_at) / episode.trip),
                progress=1 - ahead / robot.chosen_from if robot.target != HOLD and robot.chosen_from else 1.0,
                team_gap=cap(weigh(gaps, weights) - overlap(levels, gaps, weights)),
                changes=cap(_changes_heard(tables, index, me) / episode.robots),
                asked_by_gate=flag(robot.asked != DUE),
            )
            put(out.reconfiguration[decider], 0, context)
