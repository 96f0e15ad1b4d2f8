"""The consensus-based bundle algorithm (Choi, Brunet and How, 2009).

Each bidder builds a bundle of seats, and the bidders in range of each other then agree on who has won which. For teams,
a lot has several seats, of which a bidder takes one at most.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, compiled, inner, records, routine
from muster.worlds.markets.market import MOST_SEATS, NO_LOT, Market, fill_bids, list_seats, row_for

BUNDLE = 2  # the most seats in a bundle
NOBODY = -1
BELIEF = records(winner="i8", bid="f8")
UPDATE, RESET, LEAVE = range(3)


class BidderStates(NamedTuple):
    """What each of B bidders holds and believes."""

    beliefs: Array  # [B, seats] the winner and the winning bid of each seat, as each bidder believes
    heard: Array  # [B, B] the round of each bidder's latest news of each other bidder
    bundles: Array  # [B, BUNDLE] the seats that each holds, in the order in which it won them
    paths: Array  # [B, BUNDLE] the seats that each holds, in the order in which it would do them
    sizes: Array  # [B] the number of seats that each holds


@compiled
def cbba(market: Market) -> Array:
    """Returns the row that each deciding robot chooses, which is that of the first seat on its path."""
    _, bidders, lots = market.offers.shape
    rows, bids = np.zeros(len(market.counts), np.int64), np.zeros((bidders, lots))
    lot_of, beliefs = np.zeros(MOST_SEATS * lots, np.int64), np.zeros((bidders, MOST_SEATS * lots), BELIEF)
    bundles, paths = np.zeros((bidders, BUNDLE), np.int64), np.zeros((bidders, BUNDLE), np.int64)
    states = BidderStates(beliefs, np.zeros((bidders, bidders), np.int64), bundles, paths, np.zeros(bidders, np.int64))
    for decision in range(len(rows)):
        fill_bids(market, decision, bids)
        seats = list_seats(market, decision, bids, lot_of)
        _run_consensus(market, decision, bids, lot_of[:seats], states)
        rows[decision] = row_for(market, decision, lot_of[paths[0, 0]] if states.sizes[0] else NO_LOT, bids[0])
    return rows


@routine
def _run_consensus(market: Market, decision: int, bids: Array, lot_of: Array, states: BidderStates) -> None:
    """Alternates bundle building and consensus until a round changes nothing.

    The paper bounds the rounds by the number of seats won times the diameter of the network.
    """
    count = market.counts[decision]
    states.sizes[:] = 0
    states.heard[:] = 0
    for bidder in range(count):
        for belief in states.beliefs[bidder, : len(lot_of)]:
            belief.winner, belief.bid = NOBODY, 0.0
    for now in range(1, BUNDLE * count * count + 2):
        has_changed = False
        for bidder in range(count):
            has_changed |= _fill_bundle(market, decision, bidder, bids[bidder], lot_of, states)
        for receiver in range(count):
            for sender in range(count):
                if sender != receiver and market.hears[decision, receiver, sender]:
                    has_changed |= _listen(receiver, sender, now, len(lot_of), states)
            _release_outbid_seats(receiver, states)
        if not has_changed:
            return


@routine
def _fill_bundle(market: Market, decision: int, me: int, own_bids: Array, lot_of: Array, states: BidderStates) -> bool:
    """Adds the seats whose marginal gain outbids their winners, and returns whether it added any.

    No bid exceeds the one before it, which makes the consensus converge.
    """
    path, first_size = states.paths[me], states.sizes[me]
    while states.sizes[me] < BUNDLE:
        size, best, best_place, highest = states.sizes[me], NOBODY, 0, 0.0
        ceiling = states.beliefs[me, states.bundles[me, size - 1]].bid if size else np.inf
        before = _path_value(market, decision, me, own_bids, lot_of, path[:size], NO_LOT, 0)
        for seat, lot in enumerate(lot_of):
            is_new = own_bids[lot] > 0
            for held in path[:size]:
                is_new &= lot_of[held] != lot
            for place in range(size + 1 if is_new else 0):
                gain = _path_value(market, decision, me, own_bids, lot_of, path[:size], lot, place) - before
                if gain > highest and _beats(min(gain, ceiling), me, states.beliefs[me, seat]):
                    best, best_place, highest = seat, place, gain
        if best == NOBODY:
            break
        for place in range(size, best_place, -1):
            path[place] = path[place - 1]
        path[best_place] = states.bundles[me, size] = best
        states.beliefs[me, best].winner, states.beliefs[me, best].bid = me, min(highest, ceiling)
        states.sizes[me] += 1
    return states.sizes[me] > first_size


@routine
def _path_value(
    market: Market, decision: int, me: int, own_bids: Array, lot_of: Array, path: Array, new: int, at: int
) -> float:
    """Returns the value of a path with the lot `new` inserted at position `at`.

    Each bid is discounted by the time that the lots before it take.
    """
    worth, time, last = 0.0, 0.0, NO_LOT
    for place in range(len(path) + (new != NO_LOT)):
        is_after = new != NO_LOT and place > at
        lot = new if new != NO_LOT and place == at else lot_of[path[place - is_after]]
        site, direct = market.lots[decision, lot], market.offers[decision, me, lot].arrival
        if last == NO_LOT:
            time = direct
            worth += own_bids[lot]
        else:
            previous = market.lots[decision, last]
            travel = np.hypot(site.x - previous.x, site.y - previous.y) * market.paces[decision, me]
            time = max(max(time, previous.ready) + previous.duration + travel, direct)
            worth += own_bids[lot] * np.exp(min(market.weights[decision, 0], 0.0) * (time - direct))
        last = lot
    return worth


@inner
def _beats(bid: float, bidder: int, belief: Record) -> bool:
    return bid > belief.bid or (bid == belief.bid and bidder < belief.winner)


@routine
def _listen(me: int, sender: int, now: int, seats: int, states: BidderStates) -> bool:
    """Merges a sender's beliefs into the receiver's, and returns whether any has changed."""
    has_changed = False
    for seat in range(seats):
        mine, theirs = states.beliefs[me, seat], states.beliefs[sender, seat]
        if mine.winner == theirs.winner and mine.bid == theirs.bid:
            continue
        action = _resolve(me, sender, mine, theirs, states.heard)
        if action == UPDATE:
            mine.winner, mine.bid = theirs.winner, theirs.bid
        elif action == RESET:
            mine.winner, mine.bid = NOBODY, 0.0
        has_changed |= action != LEAVE
    for other in range(len(states.heard)):
        states.heard[me, other] = max(states.heard[me, other], states.heard[sender, other])
    states.heard[me, sender] = now
    return has_changed


@inner
def _resolve(me: int, sender: int, mine: Record, theirs: Record, heard: Array) -> int:
    """Applies the paper's table of what to do when two bidders disagree about a seat."""
    is_higher = _beats(theirs.bid, theirs.winner, mine)
    is_of_a_third = mine.winner != me and mine.winner != sender and mine.winner != NOBODY
    knows_my_winner_better = is_of_a_third and heard[sender, mine.winner] > heard[me, mine.winner]
    if theirs.winner == sender:
        gives_way = mine.winner == sender or mine.winner == NOBODY or is_higher or knows_my_winner_better
        return UPDATE if gives_way else LEAVE
    if theirs.winner == me:
        return RESET if mine.winner == sender or knows_my_winner_better else LEAVE
    if theirs.winner == NOBODY:
        return UPDATE if mine.winner == sender or knows_my_winner_better else LEAVE
    is_newer = heard[sender, theirs.winner] > heard[me, theirs.winner]
    if mine.winner == me:
        return UPDATE if is_newer and is_higher else LEAVE
    if mine.winner == sender:
        return UPDATE if is_newer else RESET
    if mine.winner == theirs.winner or mine.winner == NOBODY:
        return UPDATE if is_newer else LEAVE
    if is_newer and (knows_my_winner_better or is_higher):
        return UPDATE
    is_older = heard[me, theirs.winner] > heard[sender, theirs.winner]
    return RESET if knows_my_winner_better and is_older else LEAVE


@routine
def _release_outbid_seats(me: int, states: BidderStates) -> None:
    """Drops the first seat of the bundle that another bidder has won, and all seats that were added after it."""
    bundle, path, size, kept = states.bundles[me], states.paths[me], states.sizes[me], 0
    while kept < size and states.beliefs[me, bundle[kept]].winner == me:
        kept += 1
    for seat in bundle[kept:size]:
        if states.beliefs[me, seat].winner == me:
            states.beliefs[me, seat].winner, states.beliefs[me, seat].bid = NOBODY, 0.0
    states.sizes[me] = 0
    for seat in path[:size]:
        if states.beliefs[me, seat].winner == me:
            path[states.sizes[me]] = seat
            states.sizes[me] += 1
