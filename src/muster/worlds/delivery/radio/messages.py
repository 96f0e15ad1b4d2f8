"""Composes messages, and merges them into a listener's beliefs. The newer record always wins."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, routine
from muster.problems.delivery import wire
from muster.worlds.delivery.radio.tables import BIDS, NEVER
from muster.worlds.delivery.tables import HOLD

HEAD_BYTES, PEER_BYTES, SITE_BYTES = wire.HEAD.size, wire.ROBOT.size, wire.SITE.size
PLACE_BYTES, NEED_BYTES, BID_BYTES = wire.PLACE.size, wire.NEED.size, wire.BUNDLE.size
ROUTE_ENTRY_BYTES = 6  # the size of a row together with the step at which to leave it
LONGEST_WAIT = 0xFFFF


@inner
def record_own_state(own: Record, robot: Record, step: int) -> None:
    """Writes a robot's present state into its record."""
    own.time, own.x, own.y, own.load = step, robot.x, robot.y, robot.load
    own.target, own.last_task, own.present = robot.target, robot.last_task, robot.present
    own.waited = min(step - robot.idle_since, LONGEST_WAIT)


@inner
def _urgency(record: Record) -> int:
    """Returns a record's priority, which is positive. News goes first, and then what has waited longest."""
    return (record.is_news << 32) + (1 << 31) - record.sent_at


@inner
def _add_site(site: Record, head: Record, sent_sites: Array) -> None:
    sent = sent_sites[head.sites]
    sent.row, sent.time, sent.left = site.row, site.time, np.float32(site.left)
    sent.is_late, sent.is_described = site.is_late, site.is_late and site.is_described and site.left > 0
    head.sites += 1


@routine
def compose(
    me: int, peers: Array, sites: Array, relayed: int, head: Record, sent_peers: Array, sent_sites: Array
) -> None:
    """Fills a message with the robot's own record, that of the task where it last stood, and the most urgent others."""
    own_site = peers[me].last_task
    sent_peers[0] = peers[me]
    head.peers, head.sites = 1, 0
    if own_site != HOLD and sites[own_site].is_worth_telling:
        _add_site(sites[own_site], head, sent_sites)
    least, ties = _least_urgency(me, own_site, peers, sites, relayed)
    for peer in peers:
        if peer.robot != me and peer.time != NEVER and (_urgency(peer) > least or (_urgency(peer) == least and ties)):
            ties -= _urgency(peer) == least
            sent_peers[head.peers] = peer
            head.peers += 1
    for site in sites:
        is_a_candidate = site.is_worth_telling and site.row != own_site
        if is_a_candidate and (_urgency(site) > least or (_urgency(site) == least and ties)):
            ties -= _urgency(site) == least
            _add_site(site, head, sent_sites)


@routine
def _least_urgency(me: int, own_site: int, peers: Array, sites: Array, relayed: int) -> tuple[int, int]:
    """Returns the lowest urgency that still fits into a message, and how many records of exactly that urgency fit."""
    least, room = 1 << 40, relayed
    while room < len(peers) + len(sites):
        highest = count = 0
        for number in range(len(peers) + len(sites)):
            if number < len(peers):
                urgency = _urgency(peers[number]) * (number != me and peers[number].time != NEVER)
            else:
                site = sites[number - len(peers)]
                urgency = _urgency(site) * (site.is_worth_telling and site.row != own_site)
            if highest <= urgency < least:
                highest, count = urgency, count + 1 if urgency == highest else 1
        if count >= room or not highest:
            return highest, room
        least, room = highest, room - count
    return 0, 0


@inner
def size_of(head: Record, sent_sites: Array, needs: Array, notes: int) -> int:
    """Returns the size of a message in bytes."""
    size = HEAD_BYTES + head.peers * (PEER_BYTES + BID_BYTES * (notes == BIDS)) + head.sites * SITE_BYTES
    for site in sent_sites[: head.sites]:
        if site.is_described:
            size += PLACE_BYTES
            for need in needs[site.row]:
                size += NEED_BYTES * (need > 0)
    return size


@inner
def mark_as_sent(peers: Array, sites: Array, head: Record, sent_peers: Array, sent_sites: Array, step: int) -> None:
    for sent in sent_peers[: head.peers]:
        peers[sent.robot].is_news, peers[sent.robot].sent_at = False, step
    for sent in sent_sites[: head.sites]:
        sites[sent.row].is_news, sites[sent.row].sent_at = False, step


@inner
def learn(mind: Record, site: Record, left: float, time: int, is_described: bool, is_a_task: bool) -> None:
    """Updates a robot's record of a task or a depot with what it has sensed or heard."""
    is_new = site.time == NEVER
    if is_described and not site.is_described:
        site.is_described = True
        mind.knows_a_new_task |= left > 0
    if time <= site.time:
        return
    # A difference that comes only from rounding for the wire is not news.
    if is_new or np.float32(left) != np.float32(site.left):
        site.is_worth_telling = site.is_news = True
        site.is_late |= is_new
        mind.knows_progress |= is_a_task
        mind.changes += is_a_task and left == 0
    site.left, site.time = left, time


@routine
def listen(
    me: int, first_task: int, mind: Record, peers: Array, sites: Array, sent_peers: Array, sent_sites: Array
) -> None:
    """Merges the records of one message into a robot's beliefs. Only the base's messages have no robot records."""
    mind.has_heard, lacks_something, ends = True, False, 0
    for sent in sent_peers:
        known = peers[sent.robot]
        lacks_something |= sent.time < known.time and sent.target != known.target
        if sent.time > known.time and sent.robot != me:
            has_changed = sent.target != known.target
            mind.changes += has_changed
            known.is_news |= has_changed
            known.time, known.x, known.y, known.load = sent.time, sent.x, sent.y, sent.load
            known.target, known.last_task = sent.target, sent.last_task
            known.present, known.waited = sent.present, sent.waited
    for sent in sent_sites:
        learn(mind, sites[sent.row], sent.left, sent.time, sent.is_described, sent.row >= first_task)
        ends += sent.left == 0
    if len(sent_peers):
        for site in sites:
            ends -= site.is_worth_telling and site.left == 0
        mind.knows_better = lacks_something or ends < 0


@routine
def take_bids(me: int, mind: Record, peers: Array, notes: Array, sent_peers: Array, sent_notes: Array) -> None:
    """Merges the bids of one message. It must be called before `listen`.

    A robot decides again when another takes up the first task of its bundle, or drops it.
    """
    own = notes[me, 0]
    for sent in sent_peers:
        if sent.time > peers[sent.robot].time and sent.robot != me:
            known, heard = notes[sent.robot], sent_notes[sent.robot]
            mind.has_own_news |= own != HOLD and (known[0] == own) != (heard[0] == own)
            for number in range(len(known)):
                known[number] = heard[number]
