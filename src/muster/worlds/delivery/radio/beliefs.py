"""Works out from a robot's beliefs whether it has to decide in its slot. `muster.Agent` runs these same kernels."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, inner, routine
from muster.worlds.delivery.events import Timing, after_losing_target, steps_between_questions, steps_of_patience
from muster.worlds.delivery.kernel import choose
from muster.worlds.delivery.radio.messages import learn, record_own_state
from muster.worlds.delivery.radio.tables import NEVER, UNLIMITED, Radios
from muster.worlds.delivery.radio.talk_settings import Habits
from muster.worlds.delivery.tables import ASKED_BY_GATE, DUE, HOLD, NOT_ASKED, Tables

LONGEST_LULL = 4.0  # the time without news of a delivery after which a robot seeks the rendezvous, in typical trips
# By default, a teammate counts as out after a silence this many times as long as the gap that the radio would explain.
GAPS_TO_WAIT = 3.0
LOSSES_IN_A_ROW = 3.0  # the gap that losses explain, as a multiple of the mean number of losses in a row
UNKNOWN_GAP = 1.5  # the gap to assume where nothing bounds it, in typical trips
FIRST_DEPOT = 1


@routine
def init_beliefs(tables: Tables, radios: Radios, index: int, me: int) -> None:
    """Sets a robot's first beliefs. At the start, all know the fleet, the depots, and the tasks that are not late."""
    episode, mind = tables.episodes[index], radios.minds[index, me]
    for slot in range(episode.robots):
        radios.peers[index, me, slot].robot = slot
        record_own_state(radios.peers[index, me, slot], tables.robots[index, slot], 0)
        radios.peers[index, me, slot].time = NEVER  # so that a message of the first step is newer
    for row in range(episode.rows):
        site, truth = radios.sites[index, me, row], tables.rows[index, row]
        site.row, site.time, site.is_described = row, NEVER, truth.release == 0
        if site.is_described:
            site.time, site.left = 0, truth.left if row >= episode.first_task else truth.stock
    mind.trip = _typical_trip(episode, tables.robots[index], tables.rows[index], radios.sites[index, me])
    mind.regained_at = -UNLIMITED


@routine
def _typical_trip(episode: Record, robots: Array, rows: Array, sites: Array) -> float:
    speed = loading = onward = known = 0.0
    for robot in robots[: episode.robots]:
        speed += robot.speed / episode.robots
        loading += robot.capacity / robot.rate / episode.robots
    for row in range(episode.first_task, episode.rows):
        if sites[row].is_described:
            nearest = np.inf
            for depot in rows[1 : episode.first_task]:
                nearest = min(nearest, distance(rows[row], depot))
            onward, known = onward + nearest, known + 1
    return max(1.0, onward / max(known, 1.0) / speed + loading)


@inner
def sense(mind: Record, site: Record, left: float, step: int, is_a_task: bool) -> None:
    if is_a_task and site.time != NEVER and np.float32(left) != np.float32(site.left):
        mind.untold_progress = True
        mind.untold_end |= left == 0
        mind.has_a_change |= left == 0
    if step == 0 and site.time == 0:  # what the robot sees overrides the initial beliefs
        site.left = left
    learn(mind, site, left, step, True, is_a_task)


@inner
def think(tables: Tables, radios: Radios, timing: Timing, habits: Habits, index: int, me: int) -> None:
    """Updates a robot's beliefs in its slot, and marks it if it has to decide.

    From the `tables` it reads only the robot's own record, the fixed facts of the fleet, and the tasks that the robot
    has heard of.
    """
    episode, robot, mind = tables.episodes[index], tables.robots[index, me], radios.minds[index, me]
    peers, sites = radios.peers[index, me, : episode.robots], radios.sites[index, me]
    if robot.out:
        robot.target, robot.present, robot.asked = HOLD, False, NOT_ASKED
        mind.was_out = mind.has_thought = True
        return
    if mind.knows_a_new_task:
        mind.trip = _typical_trip(episode, tables.robots[index], tables.rows[index], sites)
    has_news, has_own_news = mind.knows_a_new_task or not mind.has_thought, mind.has_own_news
    mind.has_thought = True
    if mind.was_out:  # a robot that has come back listens for a step before it chooses
        mind.was_out, mind.has_own_news, mind.progress_at = False, True, episode.step
        return
    _timestamp_news(mind, habits, episode.step)
    if episode.step > mind.regained_at + 1:  # until then, it has not had the time to hear everybody
        has_news |= _mark_missing_peers(me, mind, peers, silence_timeout(radios.channels[index], habits, mind.trip))
    if habits.is_supervised and (mind.rendezvous or episode.step - mind.progress_at > LONGEST_LULL * mind.trip):
        has_own_news |= _review_the_rendezvous(tables, radios, index, me)
    if robot.target >= episode.first_task and sites[robot.target].left == 0:
        after_losing_target(robot)
    has_run_out = tables.rows[index, robot.target].can_run_out and sites[robot.target].left <= TOLERANCE
    mind.news_at = episode.step if has_news else mind.news_at
    if (
        has_news
        or has_own_news
        or has_run_out
        or timing.every_step
        or _is_out_of_patience(episode, robot, mind, timing)
    ):
        robot.asked = DUE
    elif robot.asked == NOT_ASKED and _should_reconsider(episode.step, robot, mind, timing, habits):
        robot.asked = ASKED_BY_GATE if timing.gated else DUE


@inner
def _timestamp_news(mind: Record, habits: Habits, step: int) -> None:
    """Notes the step of all that the robot has learned since its last slot, and clears the flags for it."""
    if mind.has_heard:
        mind.regained_at = step if step - mind.heard_at > habits.silence else mind.regained_at
        mind.heard_at = step
    if mind.knows_progress:
        mind.progress_at = step
    mind.has_heard = mind.knows_progress = mind.knows_a_new_task = mind.has_own_news = False


@inner
def silence_timeout(channel: Record, habits: Habits, trip: float) -> float:
    """Returns the age of a record, in steps, beyond which its robot counts as out."""
    if habits.memory:
        return habits.memory
    period = 1.0 if habits.sends_always and channel.budget == UNLIMITED else habits.send_every or UNKNOWN_GAP * trip
    gap = LOSSES_IN_A_ROW * period * channel.loss / max(1 - channel.loss, 1e-9)
    gap += channel.blackout_steps * (channel.blackout_share > 0) + UNKNOWN_GAP * trip * (channel.range < UNLIMITED)
    return period + channel.delay + GAPS_TO_WAIT * gap


@inner
def _mark_missing_peers(me: int, mind: Record, peers: Array, memory: float) -> bool:
    """Marks the teammates that have been silent for too long as missing, and returns whether any mark has changed.

    That is how a breakdown shows. Time in which the robot has heard nobody at all does not count.
    """
    has_changed = False
    for peer in peers:
        is_missing = peer.robot != me and mind.heard_at - peer.time > memory
        has_changed |= is_missing != peer.is_missing
        peer.is_missing = is_missing
    return has_changed


@inner
def _is_out_of_patience(episode: Record, robot: Record, mind: Record, timing: Timing) -> bool:
    stands = robot.target == HOLD or (robot.present and robot.target >= episode.first_task)
    return stands and episode.step - max(robot.idle_since, robot.chosen_at) >= steps_of_patience(timing, mind.trip)


@inner
def _should_reconsider(step: int, robot: Record, mind: Record, timing: Timing, habits: Habits) -> bool:
    period = habits.reconsider_every or (steps_between_questions(timing, mind.trip) if timing.gated else UNLIMITED)
    return step - robot.asked_at >= period or (habits.reconsider_on_contact and step == mind.regained_at + 1)


@routine
def _review_the_rendezvous(tables: Tables, radios: Radios, index: int, me: int) -> bool:
    """Updates a robot's rendezvous, and returns whether it has changed.

    After a long lull, each robot by itself makes for the same open task, so that all robots that are stuck meet there.
    One that knows of no task, or has waited in vain at a late one, goes to the first depot for news.
    """
    episode, mind, sites = tables.episodes[index], radios.minds[index, me], radios.sites[index, me]
    robot, before, first = tables.robots[index, me], mind.rendezvous, _meeting_place(tables, radios, index, me)
    way_to_the_depot = distance(robot, tables.rows[index, FIRST_DEPOT])
    is_at_the_depot = way_to_the_depot <= radios.channels[index].sensing
    if sites[before].is_late and robot.target == before and robot.present:
        patience = LONGEST_LULL * (mind.trip + 2 * way_to_the_depot / robot.speed)
        mind.is_asking |= episode.step - robot.idle_since > patience
    mind.is_asking &= not is_at_the_depot
    is_over = (before >= episode.first_task and sites[before].left == 0) or (before == FIRST_DEPOT and first != HOLD)
    if mind.is_asking:
        mind.rendezvous = FIRST_DEPOT
    elif is_over or (first == HOLD and is_at_the_depot):
        mind.rendezvous, mind.progress_at = HOLD, episode.step
    else:
        mind.rendezvous = first or FIRST_DEPOT
    return mind.rendezvous != before


@inner
def _meeting_place(tables: Tables, radios: Radios, index: int, me: int) -> int:
    """Returns the first open task, preferring those that the fleet can do, and then those that are not late.

    All robots know of the tasks that are not late.
    """
    episode, sites = tables.episodes[index], radios.sites[index, me]
    best, highest = HOLD, 0
    for row in range(episode.first_task, episode.rows):
        if sites[row].is_described and sites[row].left > 0:
            rank = 2 + 2 * _can_be_opened(tables, radios.peers[index, me], index, row) - sites[row].is_late
            if rank > highest:
                best, highest = row, rank
    return best


@inner
def _can_be_opened(tables: Tables, peers: Array, index: int, row: int) -> bool:
    is_covered = True
    for skill, need in enumerate(tables.needs[index, row]):
        level = 0.0
        for slot in range(tables.episodes[index].robots):
            level += tables.skills[index, slot, skill] * (not peers[slot].is_missing)
        is_covered &= level >= need - TOLERANCE
    return is_covered


@inner
def decide(episode: Record, channel: Record, mind: Record, robot: Record, rows: Array, target: int) -> None:
    """Gives a robot the target that it has chosen, and counts the decision in the radio's metrics."""
    if target != robot.target:
        channel.price += channel.switch_price * (robot.asked == ASKED_BY_GATE)
        mind.changed_at, mind.has_a_change, mind.untold_target = episode.step, True, True
    channel.calls += 1
    switches, leaves_a_done_task = episode.switches, robot.target >= episode.first_task and rows[robot.target].left == 0
    choose(episode, mind, robot, rows, target)
    if leaves_a_done_task:  # this is no switch, whether or not the robot knows that the task is done
        episode.switches = switches
