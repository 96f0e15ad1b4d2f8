"""The assignment with the highest sum of bids (Kuhn, 1955). For teams, a lot has several seats."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import compiled, records, routine
from muster.worlds.markets.market import MOST_SEATS, NO_LOT, Market, fill_bids, list_seats, row_for

NOBODY = -1
# `slack` and `came_from` describe the shortest augmenting path to the seat that has been found so far.
SEAT = records(holder="i8", price="f8", slack="f8", came_from="i8", is_reached="?")


@compiled
def hungarian(market: Market) -> Array:
    """Returns the row that each deciding robot chooses."""
    _, bidders, lots = market.offers.shape
    rows, bids = np.zeros(len(market.counts), np.int64), np.zeros((bidders, lots))
    lot_of, values = np.zeros(MOST_SEATS * lots, np.int64), np.zeros((bidders, MOST_SEATS * lots + bidders))
    seats, profits = np.zeros(values.shape[1], SEAT), np.zeros(bidders)
    for decision, count in enumerate(market.counts):
        fill_bids(market, decision, bids)
        real = list_seats(market, decision, bids, lot_of)
        # Each bidder may also stay out, in a seat that is worth nothing.
        for bidder in range(count):
            for seat in range(real + count):
                values[bidder, seat] = bids[bidder, lot_of[seat]] if seat < real else 0.0
        assign(values[:count, : real + count], seats[: real + count], profits)
        won = NO_LOT
        for seat in range(real):
            if seats[seat].holder == 0 and values[0, seat] > 0:
                won = lot_of[seat]
        rows[decision] = row_for(market, decision, won, bids[0])
    return rows


@compiled
def assign(values: Array, seats: Array, profits: Array) -> None:
    """Gives each bidder a seat of its own, for the highest sum of `values` [bidders, seats], by shortest paths."""
    for seat in seats:
        seat.holder, seat.price = NOBODY, 0.0
    for bidder in range(len(values)):
        profits[bidder] = 0.0
        last = _find_free_seat(values, bidder, seats, profits)
        while last != NOBODY:
            before = seats[last].came_from
            seats[last].holder = bidder if before == NOBODY else seats[before].holder
            last = before


@routine
def _find_free_seat(values: Array, newcomer: int, seats: Array, profits: Array) -> int:
    """Raises the prices of the contested seats until a chain of moves ends at a free one."""
    for seat in seats:
        seat.slack, seat.is_reached = np.inf, False
    bidder, left = newcomer, NOBODY
    while True:
        nearest, least = NOBODY, np.inf
        for index, seat in enumerate(seats):
            if seat.is_reached:
                continue
            slack = profits[bidder] + seat.price - values[bidder, index]
            if slack < seat.slack:
                seat.slack, seat.came_from = slack, left
            if seat.slack < least:
                nearest, least = index, seat.slack
        profits[newcomer] -= least
        for seat in seats:
            if seat.is_reached:
                seat.price += least
                profits[seat.holder] -= least
            else:
                seat.slack -= least
        if seats[nearest].holder == NOBODY:
            return nearest
        seats[nearest].is_reached = True
        bidder, left = seats[nearest].holder, nearest
