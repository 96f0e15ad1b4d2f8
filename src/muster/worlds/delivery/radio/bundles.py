"""CBBA (Choi, Brunet and How, 2009) with bundles that last, and whose bids travel in the robots' records.

Each robot's newest bundle replaces its older ones wherever it is heard, so all who have heard the same records agree on
the winners. For teams, a task has room for as many bidders as it needs. A note is [task, bid, second task, its bid].
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import compiled, routine
from muster.worlds.delivery.tables import HOLD
from muster.worlds.markets.market import Market, award, bid_of

LOYALTY = 1.5  # the factor by which another task has to beat one that is in the bundle
MARGIN = 2.0  # the factor by which a new bid has to beat a standing one


@compiled
def rebid(market: Market, bidders: Array, notes: Array, slots: Array) -> Array:
    """Returns each deciding robot's row, and updates that robot's own note in its `notes` [D, M, 4].

    In the `market`, no task has members yet. `bidders` [D, B] gives the slot of each bidder.
    """
    rows, bids = np.zeros(len(slots), np.int64), np.zeros(market.lots.shape[1])
    for decision, me in enumerate(slots):
        own, known = notes[decision, me], notes[decision]
        for lot in range(len(bids)):
            standing = own[1] if own[0] == lot else own[3] if own[2] == lot else 0.0
            bids[lot] = _bid_after_other_claims(market, decision, bidders[decision], known, lot, standing)
        first = _best_of(bids, int(own[0]), int(own[2]))
        own[0], own[1], bids[first] = first, bids[first], 0.0
        own[2] = _second_task(market, decision, bidders[decision], known, first, bids)
        own[3] = min(bids[int(own[2])], own[1])
        rows[decision] = market.fallback[decision] if first == HOLD else market.lots[decision, first].row
    return rows


@routine
def _best_of(bids: Array, first: int, second: int) -> int:
    """Returns the best lot.

    A lot in the bundle stays until another is clearly better. Otherwise half a team could wait for ever.
    """
    best, highest = HOLD, 0.0
    for lot in range(len(bids)):
        worth = bids[lot] * (LOYALTY if lot in (first, second) else 1.0)
        if worth > highest:
            best, highest = lot, worth
    return best


@routine
def _bid_after_other_claims(
    market: Market, decision: int, bidders: Array, notes: Array, lot: int, standing: float
) -> float:
    """Returns the deciding robot's bid for a lot, after awarding it to its other claimants, the highest first.

    The bid is 0 if they leave no room and cannot be outbid.
    """
    ceiling, last, beating = np.inf, -1, 0.0
    while True:
        own, winner, highest = bid_of(market, decision, 0, lot), 0, 0.0
        for bidder in range(1, market.counts[decision]):
            claim = notes[bidders[bidder], 1] if notes[bidders[bidder], 0] == lot else 0.0
            if claim > highest and (claim < ceiling or (claim == ceiling and bidder > last)):
                winner, highest = bidder, claim
        if own == 0 or winner == 0:
            return own or beating
        is_first = (standing, -bidders[0]) > (highest, -bidders[winner]) if standing else own > MARGIN * highest
        beating = own if is_first else beating
        award(market, decision, winner, lot)
        ceiling, last = highest, winner


@routine
def _second_task(market: Market, decision: int, bidders: Array, notes: Array, first: int, bids: Array) -> int:
    """Returns the best task to follow the first, among those that no other robot has second with a higher bid."""
    best, highest, origin = HOLD, 0.0, market.lots[decision, first]
    for lot in range(len(bids) if first != HOLD else 0):
        site = market.lots[decision, lot]
        travel = np.hypot(site.x - origin.x, site.y - origin.y) * market.paces[decision, 0]
        bids[lot] *= np.exp(min(market.weights[decision, 0], 0.0) * (travel + origin.duration))
        for bidder in range(1, market.counts[decision]):
            note = notes[bidders[bidder]]
            bids[lot] *= not (note[2] == lot and note[3] > bids[lot])
        if bids[lot] > highest:
            best, highest = lot, bids[lot]
    return best
