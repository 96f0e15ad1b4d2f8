"""A step with a radio: the base announces, and then each robot in turn senses, may decide, and may broadcast."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, entry, inner, routine
from muster.problems.delivery.wire import THE_BASE
from muster.worlds.contract import Outcome
from muster.worlds.delivery.events import Timing
from muster.worlds.delivery.kernel import is_over, note_outages, play_step, update_units
from muster.worlds.delivery.radio.beliefs import FIRST_DEPOT, decide, init_beliefs, sense, think
from muster.worlds.delivery.radio.channel import arrives, draw_blackouts
from muster.worlds.delivery.radio.messages import ROUTE_ENTRY_BYTES, learn, listen, take_bids
from muster.worlds.delivery.radio.sending import BYTES_PRICED, speak
from muster.worlds.delivery.radio.tables import BIDS, ROUTES, Radios
from muster.worlds.delivery.radio.talk_settings import Habits
from muster.worlds.delivery.tables import HOLD, NOT_ASKED, Tables


@entry
def prepare(tables: Tables, radios: Radios) -> None:
    for index, episode in enumerate(tables.episodes):
        for me in range(episode.robots):
            tables.robots[index, me].asked = NOT_ASKED
            init_beliefs(tables, radios, index, me)
        init_beliefs(tables, radios, index, radios.minds.shape[1] - 1)


@entry
def advance(
    tables: Tables,
    radios: Radios,
    timing: Timing,
    habits: Habits,
    choices: tuple[Array, Array, Array],
    scratch: Array,
    outcome: Outcome,
) -> None:
    """Applies the choices, plays each episode until some robot has to decide, and fills in the outcome.

    `choices` has three arrays: the episodes, the robots and the chosen rows.
    """
    for index, me, row in zip(choices[0], choices[1], choices[2]):
        channel, mind = radios.channels[index], radios.minds[index, me]
        decide(tables.episodes[index], channel, mind, tables.robots[index, me], tables.rows[index], row)
    for index, episode in enumerate(tables.episodes):
        channel, step, sent = radios.channels[index], episode.step, episode.sent
        while not is_over(episode) and _run_time_slots(tables, radios, timing, habits, index):
            play_step(tables, index, scratch, False)
            if episode.step == episode.next_event:
                note_outages(tables, index)
                update_units(episode, tables.robots[index], tables.rows[index])
            channel.has_begun, channel.thought, channel.spoken = False, 0, 0
        outcome.elapsed[index] = episode.step - step
        cost, channel.charged = episode.step - step + channel.price - channel.charged, channel.price
        outcome.reward[index, 0] = (episode.sent - sent) / episode.total - cost / episode.par
        outcome.terminated[index] = episode.unfinished == 0
        outcome.truncated[index] = episode.unfinished > 0 and episode.step >= episode.limit


@routine
def _run_time_slots(tables: Tables, radios: Radios, timing: Timing, habits: Habits, index: int) -> bool:
    """Runs the robots' time slots of this step. Returns False if it has stopped because a robot has to decide."""
    episode, channel, robots = tables.episodes[index], radios.channels[index], tables.robots[index]
    if not channel.has_begun:
        channel.has_begun = True
        draw_blackouts(episode, channel, radios.cut_off[index])
        _announce(tables, radios, habits, index)
        _deliver(tables, radios, habits, index, radios.minds.shape[1] - 1)
    while channel.spoken < episode.robots:
        first, has_to_decide = channel.thought, False
        channel.thought = channel.spoken + 1 if timing.in_turn else episode.robots
        for me in range(first, channel.thought):
            _sense_surroundings(tables, radios, index, me)
            think(tables, radios, timing, habits, index, me)
        for robot in robots[channel.spoken : channel.thought]:
            has_to_decide |= robot.asked != NOT_ASKED
        if has_to_decide:
            return False
        me = channel.spoken
        speak(tables, radios, habits, index, me)
        radios.sent_heads[index, episode.step % (channel.delay + 1), me].is_sent &= not radios.cut_off[index, me]
        _deliver(tables, radios, habits, index, me)
        channel.spoken += 1
    return True


@inner
def _sense_surroundings(tables: Tables, radios: Radios, index: int, me: int) -> None:
    """Lets a robot sense the tasks and depots near it. At a depot, it also reads which late tasks have come in."""
    episode, robot, rows = tables.episodes[index], tables.robots[index, me], tables.rows[index]
    channel, mind, sites = radios.channels[index], radios.minds[index, me], radios.sites[index, me]
    if robot.out:
        return
    is_at_a_depot = False
    for row in range(1, episode.rows):
        truth, site = rows[row], sites[row]
        is_near = (truth.x - robot.x) ** 2 + (truth.y - robot.y) ** 2 <= channel.sensing**2
        if row < episode.first_task:
            is_at_a_depot |= is_near
            if is_near and truth.can_run_out:
                sense(mind, site, truth.stock, episode.step, False)
        elif is_near and truth.release <= episode.step:
            comes_too_late = row == robot.target and truth.left == 0 and site.time < episode.step - 1
            channel.wasted_trips += comes_too_late and site.left > 0
            sense(mind, site, truth.left, episode.step, True)
        elif is_at_a_depot and not site.is_described and truth.release <= episode.step:
            learn(mind, site, truth.amount, truth.release, True, True)
    _count_ages(episode, channel, me, radios.peers[index, me])


@inner
def _count_ages(episode: Record, channel: Record, me: int, peers: Array) -> None:
    for slot in range(episode.robots):
        channel.ages += (episode.step - peers[slot].time) * (slot != me)
    channel.beliefs += episode.robots - 1


@inner
def _announce(tables: Tables, radios: Radios, habits: Habits, index: int) -> None:
    """Sends the base's message of this step.

    The base relays nothing, but a robot that hears it knows that it is not cut off.
    """
    episode, channel, base = tables.episodes[index], radios.channels[index], radios.minds.shape[1] - 1
    place = index, episode.step % (channel.delay + 1), base
    head, depot = radios.sent_heads[place], tables.rows[index, FIRST_DEPOT]
    head.is_sent, head.x, head.y, head.peers, head.sites = True, depot.x, depot.y, 0, 0
    for row in range(episode.first_task, episode.rows):
        task, sent = tables.rows[index, row], radios.sent_sites[place][head.sites]
        if 0 < task.release <= episode.step:
            sent.row, sent.time, sent.left, sent.is_described = row, task.release, np.float32(task.amount), True
            head.sites += 1
            learn(radios.minds[index, base], radios.sites[index, base, row], task.amount, task.release, True, True)
    head.has_routes = habits.notes == ROUTES and episode.step % max(habits.send_every, 1) == 0
    for robot in range(episode.robots if head.has_routes else 0):
        for number, value in enumerate(radios.notes[index, base, robot]):
            radios.sent_notes[place][robot, number] = value
            size = ROUTE_ENTRY_BYTES * (number % 2 == 1 and value != HOLD)
            channel.bytes += size
            channel.price += size * channel.byte_price / BYTES_PRICED


@routine
def _deliver(tables: Tables, radios: Radios, habits: Habits, index: int, sender: int) -> None:
    """Delivers the message that this sender sent `delay` steps ago."""
    episode, channel, base = tables.episodes[index], radios.channels[index], radios.minds.shape[1] - 1
    place = index, (episode.step + 1) % (channel.delay + 1), sender
    head = radios.sent_heads[place]
    if not head.is_sent:
        return
    sent_peers, sent_sites = radios.sent_peers[place][: head.peers], radios.sent_sites[place][: head.sites]
    number = THE_BASE if sender == base else sender
    for me in range(episode.robots):
        robot, mind, peers = tables.robots[index, me], radios.minds[index, me], radios.peers[index, me]
        if (
            me == sender
            or robot.out
            or radios.cut_off[index, me]
            or not arrives(episode, channel, head, number, me, robot)
        ):
            continue
        if habits.notes == BIDS:
            take_bids(me, mind, peers, radios.notes[index, me], sent_peers, radios.sent_notes[place])
        if head.has_routes:
            _take_a_route(mind, radios.notes[index, me, base], radios.sent_notes[place][me])
        listen(me, episode.first_task, mind, peers, radios.sites[index, me, : episode.rows], sent_peers, sent_sites)
    depot = tables.rows[index, FIRST_DEPOT]
    if habits.notes == ROUTES and sender != base and arrives(episode, channel, head, sender, THE_BASE, depot):
        mind, sites = radios.minds[index, base], radios.sites[index, base, : episode.rows]
        listen(base, episode.first_task, mind, radios.peers[index, base], sites, sent_peers, sent_sites)


@inner
def _take_a_route(mind: Record, known: Array, heard: Array) -> None:
    """Adopts a route from the base if it is newer. A route's first number grows with each plan."""
    if heard[0] > known[0]:
        mind.has_own_news = True
        for number in range(len(known)):
            known[number] = heard[number]
