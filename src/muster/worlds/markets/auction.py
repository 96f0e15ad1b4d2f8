"""The sequential single-item auction (Lagoudakis et al., 2005).

Each round awards the highest bid of all. For teams, a lot stays on sale until its needs are met, and the bids for it
are made anew after each award.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import compiled, routine
from muster.worlds.markets.market import NO_LOT, Market, award, bid_of, fill_bids, row_for


@compiled
def auction(market: Market) -> Array:
    """Returns the row that each deciding robot chooses."""
    rows, bids = np.zeros(len(market.counts), np.int64), np.zeros(market.offers.shape[1:])
    own_bids = np.zeros(bids.shape[1])
    for decision in range(len(rows)):
        fill_bids(market, decision, bids)
        for lot in range(len(own_bids)):
            own_bids[lot] = bids[0, lot]
        rows[decision] = row_for(market, decision, _deciders_lot(market, decision, bids), own_bids)
    return rows


@routine
def _deciders_lot(market: Market, decision: int, bids: Array) -> int:
    """Awards lots until the deciding robot, which is bidder 0, wins one. Returns that lot, or `NO_LOT`."""
    while True:
        winner, sold, highest = 0, NO_LOT, 0.0
        for bidder in range(market.counts[decision]):
            for lot in range(bids.shape[1]):
                if bids[bidder, lot] > highest:
                    winner, sold, highest = bidder, lot, bids[bidder, lot]
        if winner == 0:
            return sold
        award(market, decision, winner, sold)
        bids[winner] = 0.0
        for bidder in range(market.counts[decision]):
            if bids[bidder, sold] > 0:
                bids[bidder, sold] = bid_of(market, decision, bidder, sold)
