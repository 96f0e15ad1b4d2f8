"""The consensus-based bundle algorithm (Choi, Brunet and How, 2009).

Each bidder builds a bundle of seats, and the bidders in range of each other then agree on who has won which. For teams,
a lot has several seats, of which a bidder takes one at most.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, compiled, inner, records, routine
from muster.worlds.markets.market import MOST_SEATS, NO_LOT, Market, fill_bids, list_seats, row_for

BUNDLE = 2  # seats
NOBODY = -1
BELIEF = records(winner="i8", bid="f8")
UPDATE, RESET, LEAVE = range(3)


class Minds(NamedTuple):
    """What each bidder holds, and believes."""

    beliefs: Array  # [B, seats]
    heard: Array  # [B, B] the round of its latest news of each other
    bundles: Array  # [B, BUNDLE] in the order in which they were won
    paths: Array  # [B, BUNDLE] the same, in the order in which they would be done
    sizes: Array  # [B]


@compiled
def cbba(market: Market) -> Array:
    """The row of each decider: that of the first seat on its path."""
    _, bidders, lots = market.offers.shape
    rows, bids = np.zeros(len(market.counts), np.int64), np.zeros((bidders, lots))
    lot_of, beliefs = np.zeros(MOST_SEATS * lots, np.int64), np.zeros((bidders, MOST_SEATS * lots), BELIEF)
    bundles, paths = np.zeros((bidders, BUNDLE), np.int64), np.zeros((bidders, BUNDLE), np.int64)
    minds = Minds(beliefs, np.zeros((bidders, bidders), np.int64), bundles, paths, np.zeros(bidders, np.int64))
    for decision in range(len(rows)):
        fill_bids(market, decision, bids)
        seats = list_seats(market, decision, bids, lot_of)
        _agree(market, decision, bids, lot_of[:seats], minds)
        rows[decision] = row_for(market, decision, lot_of[paths[0, 0]] if minds.sizes[0] else NO_LOT, bids[0])
    return rows


@routine
def _agree(market: Market, decision: int, bids: Array, lot_of: Array, minds: Minds) -> None:
    """Until a round changes nothing. The paper's bound is the number of seats won, times the network's diameter."""
    count = market.counts[decision]
    minds.sizes[:] = 0
    minds.heard[:] = 0
    for bidder in range(count):
        for belief in minds.beliefs[bidder, : len(lot_of)]:
            belief.winner, belief.bid = NOBODY, 0.0
    for now in range(1, BUNDLE * count * count + 2):
        has_changed = False
        for bidder in range(count):
            has_changed |= _fill_bundle(market, decision, bidder, bids[bidder], lot_of, minds)
        for receiver in range(count):
            for sender in range(count):
                if sender != receiver and market.hears[decision, receiver, sender]:
                    has_changed |= _listen(receiver, sender, now, len(lot_of), minds)
            _drop_what_is_lost(receiver, minds)
        if not has_changed:
            return


@routine
def _fill_bundle(market: Market, decision: int, me: int, own_bids: Array, lot_of: Array, minds: Minds) -> bool:
    """Adds the seats whose gain outbids their winners. No bid exceeds the one before, so that all come to agree."""
    path, first_size = minds.paths[me], minds.sizes[me]
    while minds.sizes[me] < BUNDLE:
        size, best, best_place, highest = minds.sizes[me], NOBODY, 0, 0.0
        ceiling = minds.beliefs[me, minds.bundles[me, size - 1]].bid if size else np.inf
        before = _worth(market, decision, me, own_bids, lot_of, path[:size], NO_LOT, 0)
        for seat, lot in enumerate(lot_of):
            is_new = own_bids[lot] > 0
            for held in path[:size]:
                is_new &= lot_of[held] != lot
            for place in range(size + 1 if is_new else 0):
                gain = _worth(market, decision, me, own_bids, lot_of, path[:size], lot, place) - before
                if gain > highest and _beats(min(gain, ceiling), me, minds.beliefs[me, seat]):
                    best, best_place, highest = seat, place, gain
        if best == NOBODY:
            break
        for place in range(size, best_place, -1):
            path[place] = path[place - 1]
        path[best_place] = minds.bundles[me, size] = best
        minds.beliefs[me, best].winner, minds.beliefs[me, best].bid = me, min(highest, ceiling)
        minds.sizes[me] += 1
    return minds.sizes[me] > first_size


@routine
def _worth(
    market: Market, decision: int, me: int, own_bids: Array, lot_of: Array, path: Array, new: int, at: int
) -> float:
    """Of a path with a `new` lot put in. A bid is discounted by the time that the lots before it take."""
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
def _listen(me: int, sender: int, now: int, seats: int, minds: Minds) -> bool:
    has_changed = False
    for seat in range(seats):
        mine, theirs = minds.beliefs[me, seat], minds.beliefs[sender, seat]
        if mine.winner == theirs.winner and mine.bid == theirs.bid:
            continue
        action = _resolve(me, sender, mine, theirs, minds.heard)
        if action == UPDATE:
            mine.winner, mine.bid = theirs.winner, theirs.bid
        elif action == RESET:
            mine.winner, mine.bid = NOBODY, 0.0
        has_changed |= action != LEAVE
    for other in range(len(minds.heard)):
        minds.heard[me, other] = max(minds.heard[me, other], minds.heard[sender, other])
    minds.heard[me, sender] = now
    return has_changed


@inner
def _resolve(me: int, sender: int, mine: Record, theirs: Record, heard: Array) -> int:
    """The paper's table of what to do when two bidders differ about a seat."""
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
def _drop_what_is_lost(me: int, minds: Minds) -> None:
    """With the first seat of its bundle that another has won go all that it added after that one."""
    bundle, path, size, kept = minds.bundles[me], minds.paths[me], minds.sizes[me], 0
    while kept < size and minds.beliefs[me, bundle[kept]].winner == me:
        kept += 1
    for seat in bundle[kept:size]:
        if minds.beliefs[me, seat].winner == me:
            minds.beliefs[me, seat].winner, minds.beliefs[me, seat].bid = NOBODY, 0.0
    minds.sizes[me] = 0
    for seat in path[:size]:
        if minds.beliefs[me, seat].winner == me:
            path[minds.sizes[me]] = seat
            minds.sizes[me] += 1
